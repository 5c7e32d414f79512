"""Point clouds from files, and as records with named fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

import numpy as np

from sightline import _core
from sightline._arrays import Array, HostArray, Operand, as_points
from sightline._cuda import Cuda

#: In order of preference.
_INTENSITY_NAMES = (
    "intensity",
    "intensities",
    "i",
    "reflectivity",
    "reflectance",
    "remission",
    "signal",
)


@dataclass(frozen=True, eq=False)
class PointCloud:
    """The values that a file holds: none is scaled or dropped."""

    #: float32 [N, 3 or more].
    points: HostArray
    #: The columns: "x", "y", "z", then "intensity" if there is one, then any others.
    fields: tuple[str, ...]


def read_cloud(path: str | PathLike[str], *, values_per_point: int = 4) -> PointCloud:
    """Reads a .pcd, .ply, .npy, .bin or .pcd.bin file, as `sightline run` does.

    Args:
        path: The end of its name tells the format.
        values_per_point: The width of a plain .bin file. Other files state their own.
    """
    points, fields = _core.read_cloud(path, values_per_point)
    return PointCloud(points, tuple(field.decode(errors="replace") for field in fields))


def point_fields(names: Sequence[str]) -> list[str]:
    """Those that stand for x, y, z and, if there is one, the intensity, in any letter case."""
    spelling = {name.lower(): name for name in reversed(names)}
    if not all(axis in spelling for axis in "xyz"):
        raise ValueError(f"points: fields are {list(names)}, expected x, y and z among them")
    intensity = [spelling[name] for name in _INTENSITY_NAMES if name in spelling]
    return [spelling[axis] for axis in "xyz"] + intensity[:1]


def as_cloud(points: Array, cuda: Cuda | None) -> tuple[Operand, list[tuple[int, str]]]:
    """Rows of numbers; or a structured array's bytes, with each field's offset and type."""
    if not isinstance(points, np.ndarray) or points.dtype.fields is None:
        return as_points(points, cuda), []
    fields = {
        name: points.dtype.fields[name][:2] for name in point_fields(points.dtype.names or ())
    }
    for name, (dtype, _) in fields.items():
        if dtype.kind not in "fiu":
            raise TypeError(f"points: field {name!r} is {dtype}, expected one real number")
    if not all(dtype.isnative for dtype, _ in fields.values()):
        return np.stack([points[name].ravel() for name in fields], 1).astype(np.float32), []
    # As plain bytes, so that a copy, which only gaps between rows need, keeps the offsets.
    records = points.view(f"V{points.itemsize}").ravel()
    layout = [(offset, dtype.name) for dtype, offset in fields.values()]
    return records.view(np.uint8).reshape(-1, points.itemsize), layout
