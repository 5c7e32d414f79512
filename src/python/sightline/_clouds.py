"""Point clouds from files, and as records with named fields."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from sightline import _core
from sightline._arguments import FilePath, as_path
from sightline._arrays import Operand, as_points
from sightline._cloud_decoders import decode
from sightline._cuda import Cuda
from sightline._intensity import marked, without_other_fields
from sightline._kinds import Array, Duck, HostArray


@dataclass(frozen=True, eq=False)
class PointCloud:
    """The values that a file holds: none is scaled or dropped."""

    #: [N, 3 or more]: float32, or float64 if that would move a point by more than 1 mm.
    points: HostArray
    #: The columns: "x", "y", "z", then "intensity" if there is one, then any others.
    fields: tuple[str, ...]
    #: [N]: the time field in full, if there is one. It is read in place of that field's column.
    times: HostArray | None = None

    def __post_init__(self) -> None:
        vars(self).update(points=marked(self.points, self.fields))


def read_cloud(
    path: FilePath,
    *,
    values_per_point: int | None = None,
    value_type: DTypeLike = "float32",
    check_layout: bool = True,
) -> PointCloud:
    """Reads a .bin, .pcd.bin, .pcd, .ply, .npy, .csv, .txt or .xyz file, as `sightline run` does.

    LAS and LAZ files need the `las` extra, and Feather files the `feather` extra.

    Args:
        path: The end of its name tells the format.
        values_per_point: The width of a .bin file: by default 4, and 5 for a .pcd.bin. Other
            files state their own.
        value_type: That of a .bin file's values: float16, float32 or float64.
        check_layout: Whether to refuse a .bin that another width, type or format clearly fits
            better.
    """
    file = as_path(path, "path")
    try:
        dtype = np.dtype(value_type)
    except TypeError:
        dtype = np.dtype(object)
    if dtype not in (np.float16, np.float32, np.float64):
        raise ValueError(f"value_type is {value_type!r}, expected float16, float32 or float64")
    try:
        decoded = decode(os.fsdecode(file))
    except ValueError as error:
        raise ValueError(f"{os.fsdecode(file)}: {error}") from None
    return PointCloud(*_core.read_cloud(file, values_per_point, dtype.name, check_layout, decoded))


def point_fields(names: Sequence[str]) -> list[str]:
    """Those that stand for x, y, z and, if there is one, the intensity, in any letter case."""
    return [names[index] for index in _core.find_point_fields(names)]


def points_in(cloud: Array | PointCloud) -> Duck:
    """An array whose fourth column, if it has one, is the intensity."""
    if not isinstance(cloud, PointCloud):
        return without_other_fields(cloud)
    points, fields = cloud.points, cloud.fields
    if points.shape[1:] != (len(fields),):
        raise ValueError(
            f"points: shape is {list(points.shape)}, expected a column for each of {list(fields)}"
        )
    columns = _core.find_point_fields(fields)
    if columns == [0, 1, 2, 3]:
        return points
    return points[:, :3] if columns == [0, 1, 2] else points[:, columns]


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
        return np.stack([points[name].ravel() for name in fields], 1).astype(np.float64), []
    # As plain bytes, so that a copy, which only gaps between rows need, keeps the offsets.
    records = points.view(f"V{points.itemsize}").ravel()
    layout = [(offset, dtype.name) for dtype, offset in fields.values()]
    return records.view(np.uint8).reshape(-1, points.itemsize), layout
