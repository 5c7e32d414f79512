"""The operators on clouds. Their results have no gradient."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import torch

import sightline
from sightline import _core
from sightline.torch import _arguments as given
from sightline.torch._library import define, unknown_size

Voxels: TypeAlias = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


def _voxel_type(bounds: Sequence[float]) -> torch.dtype:
    """A graph's types cannot depend on the points, so in map coordinates it is always float64."""
    return torch.float64 if _core.is_coarse(max(map(abs, bounds), default=0)) else torch.float32


def _cell_shapes(points: torch.Tensor, voxels: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Of coords and counts."""
    return points.new_empty(voxels, 3, dtype=torch.int32), points.new_empty(
        voxels, dtype=torch.int32
    )


def _voxelize_kernel(points: torch.Tensor, *settings: Any) -> Voxels:
    names = ("range", "voxel_size", "max_points", "max_voxels", "mean", "backend", "threads")
    options = dict(zip(names, settings, strict=True))
    voxels, coords, counts = sightline.voxelize(points, **options)
    return voxels.to(_voxel_type(options["range"])), coords, counts


def _voxelize_shapes(points: torch.Tensor, *settings: Any) -> Voxels:
    bounds, _, max_points, _, mean, _, _ = settings
    voxels, values = unknown_size(), points.shape[-1]
    shape = (voxels, values) if mean else (voxels, max_points, values)
    return points.new_empty(shape, dtype=_voxel_type(bounds)), *_cell_shapes(points, voxels)


def _dynamic_kernel(points: torch.Tensor, *settings: Any) -> Voxels:
    names = ("range", "voxel_size", "backend", "threads")
    return sightline.voxelize_dynamic(points, **dict(zip(names, settings, strict=True)))


def _dynamic_shapes(points: torch.Tensor, *_: Any) -> Voxels:
    voxel_of_point = points.new_empty(points.shape[0], dtype=torch.int32)
    return voxel_of_point, *_cell_shapes(points, unknown_size())


_VOXELIZE = define(
    "voxelize(Tensor points, float[] range, float[] voxel_size, int max_points, "
    f"{given.COUNT} max_voxels, bool mean=False, {given.WHERE}) -> (Tensor, Tensor, Tensor)",
    _voxelize_kernel,
    _voxelize_shapes,
)
_VOXELIZE_DYNAMIC = define(
    "voxelize_dynamic(Tensor points, float[] range, float[] voxel_size, "
    f"{given.WHERE}) -> (Tensor, Tensor, Tensor)",
    _dynamic_kernel,
    _dynamic_shapes,
)


def voxelize(
    points: torch.Tensor,
    *,
    range: Sequence[float],
    voxel_size: Sequence[float],
    max_points: int,
    max_voxels: int,
    mean: bool = False,
    backend: str | None = None,
    threads: int = 1,
) -> Voxels:
    """`sightline.voxelize`. The voxels are float64 whenever `range` is in map coordinates."""
    voxels: Voxels = _VOXELIZE(
        given.first_tensor(points, "points"),
        given.numbers(range, "range"),
        given.numbers(voxel_size, "voxel_size"),
        given.integer(max_points, "max_points"),
        given.count(max_voxels, "max_voxels"),
        given.flag(mean, "mean"),
        *given.where(backend, threads),
    )
    return voxels


def voxelize_dynamic(
    points: torch.Tensor,
    *,
    range: Sequence[float],
    voxel_size: Sequence[float],
    backend: str | None = None,
    threads: int = 1,
) -> Voxels:
    """`sightline.voxelize_dynamic`: each point's voxel or -1, then coords and counts."""
    voxels: Voxels = _VOXELIZE_DYNAMIC(
        given.first_tensor(points, "points"),
        given.numbers(range, "range"),
        given.numbers(voxel_size, "voxel_size"),
        *given.where(backend, threads),
    )
    return voxels
