"""Adds the licences of all that a repaired, unpacked wheel holds of other projects.

add_wheel_licences.py WHEEL_FOLDER BUILD_FOLDER
"""

import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

#: Compiled in, so no file of the wheel shows them.
HEADER_PACKAGES = ["libcli11-dev", "libeigen3-dev", "nlohmann-json3-dev"]
INTRODUCTION = """\
This wheel holds the following work of other projects. Each one's licence is in this folder.
Packages with a version are Debian's: `apt-get source PACKAGE=VERSION` gives their source.
Those in sightline3d.libs are shared libraries, which you may replace.

"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def owner_of(pattern: str) -> str:
    """The Debian package that has such a file."""
    return output_of("dpkg-query", "--search", pattern).partition(":")[0]


def add_package(package: str, use: str, folder: Path) -> str:
    """Debian's copyright files leave the usual licences' texts to a common folder."""
    text = Path(f"/usr/share/doc/{package}/copyright").read_bytes()
    (folder / f"{package}.txt").write_bytes(text)
    for name in re.findall(rb"/usr/share/common-licenses/[\w.+-]*\w", text):
        shutil.copy(name.decode(), folder)
    version = output_of(
        "dpkg-query", "--show", "--showformat=${source:Version}\n", package
    ).split()[0]
    return f"{package} {version}: {use}"


def first_comment(header: Path) -> str:
    return header.read_text().partition("*/")[0] + "*/\n"


def add_nanobind(folder: Path) -> list[str]:
    files = {file.name: Path(file.locate()) for file in distribution("nanobind").files or ()}
    shutil.copy(files["LICENSE"], folder / "nanobind.txt")
    (folder / "robin-map.txt").write_text(first_comment(files["robin_map.h"]))
    return ["nanobind: compiled in", "robin-map: compiled in"]


def add_cuda(toolkit: Path, folder: Path) -> list[str]:
    """Each way of installing the toolkit puts its agreement elsewhere, or leaves it out."""
    (folder / "cub.txt").write_text(first_comment(next(toolkit.glob("**/cub/cub.cuh"))))
    patterns = ["EULA.txt", "LICENSE", "**/nvidia_cuda_runtime*/**/License.txt"]
    found = next((path for pattern in patterns for path in toolkit.glob(pattern)), None)
    terms = (
        "The CUDA runtime is distributed under NVIDIA's CUDA Toolkit End User License Agreement."
    )
    (folder / "cuda-runtime.txt").write_bytes(found.read_bytes() if found else terms.encode())
    if found is None:
        print(f"warning: {toolkit} has no EULA.txt, so the wheel only names it", file=sys.stderr)
    return ["cub: compiled in", "cuda-runtime: linked in"]


def main(wheel: Path, build: Path) -> None:
    cache = dict(re.findall(r"^(\w+):\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.M))
    folder = next(wheel.glob("*.dist-info")) / "licenses/third-party"
    folder.mkdir(parents=True)

    uses = dict.fromkeys(HEADER_PACKAGES, "compiled in")
    uses[owner_of(cache["SIGHTLINE_FONT"])] = "the pictures' font"
    for library in wheel.glob("*.libs/*"):
        # auditwheel puts a hash in each name.
        package = owner_of("*/" + re.sub(r"-[0-9a-f]{8}\.", ".", library.name))
        uses[package] = library.name
    lines = [add_package(package, use, folder) for package, use in uses.items()]
    lines += add_nanobind(folder)
    if "libcudart_static" in (build / "build.ninja").read_text():
        lines += add_cuda(Path(cache["CMAKE_CUDA_COMPILER"]).resolve().parents[1], folder)
    (folder / "README.txt").write_text(INTRODUCTION + "\n".join(sorted(lines)) + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
