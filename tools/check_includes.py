#!/usr/bin/env python3
"""Holds every #include in include/, src/ and kernels/ to the directions in docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SUFFIXES = {".cpp", ".cu", ".h", ".hpp"}

#: Lowest first. A part includes itself and those of lower layers.
LAYERS = [
    ["src/core"],
    ["kernels/common"],
    ["kernels/cpu"],
    ["kernels/ascend", "kernels/cuda"],
    ["src/backends"],
    ["src/ops", "src/yaml"],
    ["src/bev", "src/nms", "src/voxel"],
    ["src/steps"],
    ["src/heads"],
    ["src/config"],
    ["src/pipeline"],
    ["src/io", "src/onnx"],
    ["src/batch"],
    ["src/eval"],
    ["src/c", "src/cli"],
    ["src/python"],
]
HEIGHTS = {part: height for height, parts in enumerate(LAYERS) for part in parts}
#: Of the libraries, these include only the public headers.
FRONT_ENDS = {"src/c", "src/cli", "src/python"}
#: Everything else reaches these through a Backend.
DEVICES = {"kernels/ascend", "kernels/cuda"}

#: The other public headers hold the stages' types and limits, which every part may use.
PUBLIC_PARTS = {
    r"io/.*": "src/io",
    r"onnx\.hpp": "src/onnx",
    r"(network|pipeline|tracker)\.hpp": "src/pipeline",
}

#: Other libraries' headers, and the only paths that may name them.
LIBRARIES = {
    r"hwy/.*|\w*intrin\.h|arm_\w+\.h": ("kernels/cpu/",),
    r"cuda\w*\.h|cub/.*": ("kernels/cuda/runtime/",),
    r"acl/.*": ("kernels/ascend/",),
    r"dlfcn\.h": ("src/onnx/", "kernels/cuda/runtime/"),
    r"yaml-cpp/.*": ("src/yaml/",),
    r"CLI/.*": ("src/cli/",),
    r"nanobind/.*": ("src/python/",),
    r"csv\.h|lzf\.h|png\.h|zip\.h|stb\w*\.h|nlohmann/.*": ("src/io/", "src/batch/"),
}
#: Files, configs and loggers, which a kernel may not see even through another header.
NOT_FOR_KERNELS = r"cstdio|filesystem|fstream|iostream|core/logger\.hpp|spdlog/.*"


@cache
def includes_of(path: Path) -> list[tuple[int, str]]:
    """Each line's number, and the name between the quotes or brackets."""
    lines = enumerate(path.read_text(encoding="utf-8").splitlines(), start=1)
    return [
        (n, m[1]) for n, line in lines if (m := re.match(r'\s*#\s*include\s*["<](.+?)[">]', line))
    ]


def find(name: str, source: Path) -> Path | None:
    """The project's file of this name, if it is one."""
    places = (folder / name for folder in (source.parent, ROOT, ROOT / "src", ROOT / "include"))
    return next((place.resolve() for place in places if place.is_file()), None)


def part_of(path: Path) -> str:
    """Such as "src/nms". A public header that every part may use counts as core."""
    folders = path.relative_to(ROOT).parts
    if folders[0] != "include":
        return "/".join(folders[:2])
    name = "/".join(folders[2:])
    return next(
        (part for names, part in PUBLIC_PARTS.items() if re.fullmatch(names, name)), "src/core"
    )


def names_seen_through(name: str, source: Path, visited: set[Path]) -> Iterator[str]:
    yield name
    if (target := find(name, source)) and target not in visited:
        visited.add(target)
        for _, inner in includes_of(target):
            yield from names_seen_through(inner, target, visited)


def may_include(own: str, other: str) -> bool:
    if other == own:
        return True
    if other in DEVICES:
        return own == "src/backends"
    return other in HEIGHTS and HEIGHTS[other] < HEIGHTS[own]


def broken_rules(source: Path, name: str) -> Iterator[str]:
    place = source.relative_to(ROOT).as_posix()
    target = find(name, source)
    if target and not may_include(part_of(source), part_of(target)):
        yield f"{part_of(source)} may not include {part_of(target)}"
    is_public = name.startswith("sightline/")
    if (
        target
        and part_of(source) in FRONT_ENDS
        and not (is_public or part_of(target) in FRONT_ENDS)
    ):
        yield "the program and the bindings use public headers only"
    for names, homes in LIBRARIES.items():
        if re.fullmatch(names, name) and not place.startswith(homes):
            yield f"only {' and '.join(homes)} may include this"
    if place.startswith("kernels/"):
        for seen in sorted(set(names_seen_through(name, source, set()))):
            if re.fullmatch(NOT_FOR_KERNELS, seen):
                yield f"a kernel may not see {seen}"
    if place.startswith("include/"):
        is_standard = re.fullmatch(r"std\w+\.h" if source.suffix == ".h" else r"[a-z_]+", name)
        is_light = is_public and name != "sightline/eigen.hpp"
        if not (is_standard or is_light or (source.name == "eigen.hpp" and "Eigen/" in name)):
            yield "a public header includes only standard and public ones, and not eigen.hpp"


def faults() -> Iterator[str]:
    for folder in ("include", "kernels", "src"):
        for source in sorted(
            path for path in (ROOT / folder).rglob("*") if path.suffix in SUFFIXES
        ):
            place = source.relative_to(ROOT)
            if part_of(source) not in HEIGHTS:
                yield f"{place}: {part_of(source)} is in no layer; add it to {Path(__file__).name}"
                continue
            for line, name in includes_of(source):
                yield from (
                    f"{place}:{line}: {name}: {rule}" for rule in broken_rules(source, name)
                )


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
