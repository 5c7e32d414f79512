"""mmcv's voxelization: any range, any number of values a point, and any floating type."""

import math
from collections.abc import Sequence

import sightline
from sightline._arguments import as_numbers
from sightline._cuda import is_tensor
from sightline._kinds import Duck
from sightline.compat._dialect import as_indices, detached, library, shaped, width, zeros

#: What `sightline.voxelize` takes.
_MOST_VALUES = 16
#: A row's number is split at this, since float32 holds integers only up to 2^24.
_ROW_BASE = 1 << 15


def _as_float32(value: float) -> float:
    """In plain arithmetic, which torch.compile folds into a constant."""
    fraction, exponent = math.frexp(value)
    return math.ldexp(round(fraction * 2**24), exponent - 24)


def _whole_range(bounds: list[float], size: list[float]) -> list[float]:
    """The range that mmcv uses: it rounds the number of cells in float32, and halves go up."""
    finite = all(math.isfinite(value) for value in bounds + size)
    if not (finite and len(bounds) == 6 and len(size) == 3 and min(size) > 0):
        return bounds  # `sightline.voxelize` says what is wrong.
    ends = []
    for least, most, step in zip(bounds[:3], bounds[3:], size, strict=True):
        length = _as_float32(_as_float32(most) - _as_float32(least))
        cells = math.floor(_as_float32(length / _as_float32(step)) + 0.5)
        ends.append(least + cells * step if cells > 0 else most)
    return bounds[:3] + ends


def _cells(points: Duck, **grid: Duck) -> Duck:
    voxel_of_point, coords, _ = sightline.voxelize_dynamic(points[:, :3], **grid)
    with_outside = library(points).vstack([coords, zeros((1, 3), "int32", points) - 1])
    return with_outside[as_indices(voxel_of_point)]


def _voxels_by_row_number(points: Duck, **settings: Duck) -> tuple[Duck, Duck, Duck]:
    """Voxelizes the points' row numbers, and fetches the rows as they are."""
    numbers = (zeros((points.shape[0],), "int64", points) + 1).cumsum(0)  # An unused slot has 0.
    tagged = zeros((points.shape[0], 5), "float32", points)
    tagged[:, :3] = points[:, :3]
    tagged[:, 3], tagged[:, 4] = numbers // _ROW_BASE, numbers % _ROW_BASE
    tags, coords, counts = sightline.voxelize(tagged, **settings)
    digits = tags[..., 3:].long() if is_tensor(tags) else tags[..., 3:].astype("int64")
    unused = points[:0].sum(0, dtype=points.dtype)
    rows = library(points).vstack([unused, points])
    return rows[digits[..., 0] * _ROW_BASE + digits[..., 1]], coords, counts


def voxelization(
    points: Duck,
    voxel_size: Sequence[float],
    coors_range: Sequence[float],
    max_points: int = 35,
    max_voxels: int = 20000,
    deterministic: bool = True,
) -> Duck:
    """Voxels [V, max_points, values], int32 coords [V, 3] as z, y, x, and int32 counts [V].

    If either cap is -1, it returns only each point's cell: int32 [N, 3], all -1 off the grid.
    The result is always the deterministic one.
    """
    rows = detached(shaped(points, "points", "N", "3 or more"))
    values = width(rows)
    if values < 3:
        raise ValueError(f"points: each has {values} values, expected 3 or more")
    size = as_numbers(voxel_size, "voxel_size")
    grid: Duck = {
        "range": _whole_range(as_numbers(coors_range, "coors_range"), size),
        "voxel_size": size,
    }
    if max_points == -1 or max_voxels == -1:
        return _cells(rows, **grid)
    fits = rows.dtype == library(rows).float32 and values <= _MOST_VALUES
    voxelize: Duck = sightline.voxelize if fits else _voxels_by_row_number
    return voxelize(rows, max_points=max_points, max_voxels=max_voxels, **grid)
