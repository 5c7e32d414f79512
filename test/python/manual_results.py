"""What the manual's examples give, as lines of text that can be recorded and compared."""

import math
import re
import struct

import numpy as np

import sightline
from sightline._cuda import is_tensor

#: Longer tables and arrays are described by their sums.
MOST_ROWS = 4
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")


def read_results(*files):
    """Each example's lines, which follow a line `## NAME`."""
    sections = [part for file in files for part in file.read_text().split("\n## ")[1:]]
    return {name: lines for name, *lines in (part.strip().splitlines() for part in sections)}


def matches(recorded, found):
    """Fractions may differ by rounding. A recorded `...` stands for any lines, or a line's end."""
    if recorded[:1] == ["..."]:
        return any(matches(recorded[1:], found[start:]) for start in range(len(found) + 1))
    if not recorded or not found:
        return recorded == found
    return _same_line(recorded[0], found[0]) and matches(recorded[1:], found[1:])


def _same_line(recorded, found):
    recorded, found = (" ".join(line.split()) for line in (recorded, found))
    if recorded.endswith("..."):
        return found.startswith(recorded.removesuffix("..."))
    ours, theirs = NUMBER.split(recorded), NUMBER.split(found)
    return ours[::2] == theirs[::2] and all(
        a == b
        if a.isdigit() and b.isdigit()
        else math.isclose(float(a), float(b), rel_tol=1e-5, abs_tol=1e-3)
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def describe_value(name, value):
    """Yields nothing for what is no result, such as a Pipeline."""
    if is_tensor(value):
        value = value.detach().numpy()
    if isinstance(value, np.ndarray):
        rounded = np.round(value.astype("f8"), 4) if value.dtype.kind == "f" else value
        if value.size <= 7 * MOST_ROWS:
            yield f"{name} = {value.dtype} {rounded.tolist()}"
        else:
            yield f"{name} = {value.dtype} {list(value.shape)}, sum {value.sum(dtype='f8'):.3f}"
    elif isinstance(value, sightline.PreparedFrame):
        yield from describe_value(f"{name}.pillar_features", value.pillar_features)
        yield from describe_value(f"{name}.coords", value.coords)
    elif hasattr(value, "scores"):
        columns = {"boxes": value.boxes, "scores": value.scores, "labels": value.labels}
        for column, values in (columns | dict(value.extras)).items():
            yield from describe_value(f"{name}.{column}", values)
    elif name == "_" and isinstance(value, int | float | str | list | dict):
        yield f"{name} = {value}"


def describe_files(paths):
    """Leaves out what a run keeps for itself, whose form may change."""
    for path in sorted(paths):
        if path.name.startswith(".") or path.name == "sightline-config.yaml":
            continue
        if (path / "metadata.yaml").exists():
            from rosbags.highlevel import AnyReader

            with AnyReader([path]) as bag:
                counts = sorted((topic, info.msgcount) for topic, info in bag.topics.items())
            yield f"{path}: {counts}"
        elif path.suffix == ".png":
            yield "{}: {} x {}".format(path, *struct.unpack(">II", path.read_bytes()[16:24]))
        elif path.suffix == ".npz":
            with np.load(path) as arrays:
                yield f"{path}: {', '.join(arrays)}"
        elif path.suffix in (".csv", ".tsv", ".txt", ".json"):
            yield f"{path}:"
            yield from (f"  {line}" for line in _describe_text(path))


def _describe_text(path):
    lines = path.read_text().splitlines()
    if path.suffix != ".csv" or len(lines) <= 1 + MOST_ROWS:
        return lines
    sums = np.loadtxt(lines[1:], delimiter=",", usecols=range(8)).sum(axis=0)
    return [*lines[:2], f"{len(lines) - 1} rows, sums " + " ".join(f"{sum:.3f}" for sum in sums)]
