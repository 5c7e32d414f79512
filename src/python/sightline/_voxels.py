"""Points to voxels, bit for bit as in training."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, cast

import numpy as np
from numpy import ndarray

from sightline import _core
from sightline._arguments import as_numbers
from sightline._arrays import Origin, as_host_floats, as_points, like, on_host
from sightline._core import CudaArray, VoxelForm
from sightline._cuda import MOST_STREAMS, Cuda, cuda_for, is_tensor
from sightline._kinds import Array, ArrayOf, HostArray, Kind
from sightline._recording import is_recorded, operators


def _as_grid(bounds: Sequence[float], size: Sequence[float]) -> tuple[list[float], list[float]]:
    bounds, size = as_numbers(bounds, "range"), as_numbers(size, "voxel_size")
    if len(bounds) != 6:
        raise ValueError(f"range is {bounds}, expected the least x, y, z and the greatest x, y, z")
    if len(size) != 3:
        raise ValueError(f"voxel_size is {size}, expected x, y and z")
    return bounds, size


def _origin_of(points: HostArray, bounds: list[float]) -> Origin:
    """The one that suits the grid, and those of the points that are on it."""
    corners, positions = np.reshape(bounds, (2, 3)), points[:, :3]
    inside = ((positions >= corners[0]) & (positions <= corners[1])).all(axis=1)
    return _core.choose_origin(np.vstack([corners, positions[inside]]))


def _moved(bounds: list[float], origin: Origin) -> list[float]:
    return bounds if origin is None else [end - origin[i % 3] for i, end in enumerate(bounds)]


def _with_origin(values: HostArray, counts: HostArray, origin: list[float]) -> HostArray:
    """Padded voxels or means, in float64. Unused slots stay zero."""
    wide = values.astype(np.float64)
    is_used = np.arange(wide.shape[1]) < counts[:, None] if wide.ndim == 3 else counts > 0
    wide[is_used, :3] += origin
    return wide


def _voxelize(
    points: ArrayOf[Kind],
    grid: tuple[Sequence[float], Sequence[float]],
    caps: tuple[int, int],
    form: VoxelForm,
    backend: str | None,
    threads: int,
) -> tuple[Kind, Kind, Kind]:
    cuda = cuda_for(backend, ("points",), points)
    rows = as_points(points, cuda)
    bounds, size = _as_grid(*grid)
    target, allocate = (cuda.target, cuda.empty) if cuda else (backend, None)
    origin = None
    if _core.is_coarse(max(map(abs, bounds))):
        wide = on_host(points, "points").astype(np.float64, order="C")
        if origin := _origin_of(wide, bounds):
            wide[:, :3] -= origin
            rows, bounds, allocate = wide, _moved(bounds, origin), None
    first, coords, counts = _core.voxelize(
        rows, bounds, size, *caps, form, target, threads, allocate
    )
    if origin and form is not VoxelForm.DYNAMIC:
        first = _with_origin(np.asarray(first), np.asarray(counts), origin)
    return like(first, points, cuda), like(coords, points, cuda), like(counts, points, cuda)


def voxelize(
    points: ArrayOf[Kind],
    *,
    range: Sequence[float],
    voxel_size: Sequence[float],
    max_points: int,
    max_voxels: int,
    mean: bool = False,
    backend: str | None = None,
    threads: int = 1,
) -> tuple[Kind, Kind, Kind]:
    """Sorts points into voxels, which are numbered by first appearance.

    A point's cell is floor((p - least) / voxel_size), in float32. Points off the grid, or with a
    coordinate that is not finite, are dropped. In map coordinates, where float32 would move the
    points or the range by over 1 mm, an origin is taken off first, and the voxels are float64.

    Args:
        points: [N, values]: x, y, z and up to 13 more.
        range: The least x, y and z, then the greatest: a whole number of cells on each axis.
        voxel_size: Along x, y and z.
        max_points: A voxel keeps its first points, up to this many.
        max_voxels: With this many voxels, new cells are skipped and the others go on filling.
        mean: Returns the mean of each voxel's points, [V, values], instead of the points.
        backend: One of `available_backends()`. None is "cuda" for CUDA arrays, otherwise "cpu".
        threads: Results do not depend on it.

    Returns:
        float32 voxels [V, max_points, values], with unused slots zero; int32 coords [V, 3] as
        z, y, x; and int32 counts [V].
    """
    if type(points) is not ndarray and is_recorded(points):
        recorded: tuple[Kind, Kind, Kind] = operators().voxelize(
            points, range=range, voxel_size=voxel_size, max_points=max_points,
            max_voxels=max_voxels, mean=mean, backend=backend, threads=threads,
        )  # fmt: skip
        return recorded
    form = VoxelForm.MEAN if mean else VoxelForm.PADDED
    return _voxelize(points, (range, voxel_size), (max_points, max_voxels), form, backend, threads)


def voxelize_dynamic(
    points: ArrayOf[Kind],
    *,
    range: Sequence[float],
    voxel_size: Sequence[float],
    backend: str | None = None,
    threads: int = 1,
) -> tuple[Kind, Kind, Kind]:
    """As `voxelize`, with no caps. The first result is int32 [N]: each point's voxel, or -1."""
    if type(points) is not ndarray and is_recorded(points):
        recorded: tuple[Kind, Kind, Kind] = operators().voxelize_dynamic(
            points, range=range, voxel_size=voxel_size, backend=backend, threads=threads
        )
        return recorded
    return _voxelize(points, (range, voxel_size), (1, 1), VoxelForm.DYNAMIC, backend, threads)


class PillarScatter:
    """Puts each pillar's encoded features at its cell of a canvas that is zero elsewhere.

    A frame clears only what the last one wrote, so it costs far less than a new canvas. A copy,
    or a pickled one, has a canvas of its own.

    Args:
        range: As in `voxelize`. It is one cell tall.
        voxel_size: As in `voxelize`.
        channels: The encoder's values for each pillar.
        backend: As in `voxelize`.
    """

    def __init__(
        self,
        *,
        range: Sequence[float],
        voxel_size: Sequence[float],
        channels: int,
        backend: str | None = None,
    ) -> None:
        bounds, size = _as_grid(range, voxel_size)
        self._settings: dict[str, Any] = {
            "range": bounds,
            "voxel_size": size,
            "channels": channels,
            "backend": backend,
        }
        near = _moved(bounds, _origin_of(np.empty((0, 3)), bounds))
        make = partial(_core.make_scatter, near, size, channels)
        self._backend = backend
        self._native_on = lru_cache(MOST_STREAMS)(make)
        self._target = (0, _core.LEGACY_STREAM) if backend == "cuda" else backend
        self._native_on(self._target)

    def __reduce__(self) -> tuple[Callable[[], "PillarScatter"], tuple[()]]:
        return partial(type(self), **self._settings), ()

    def __call__(self, features: ArrayOf[Kind], coords: Array) -> Kind:
        """The float32 canvas [channels, cells in y, cells in x].

        It is this object's own memory, which the next call overwrites: a read-only NumPy array,
        or for tensors a tensor, which must not be written. Other CUDA arrays give a new one.

        Args:
            features: [pillars, channels].
            coords: int32 [pillars, 3]: each pillar's cell as z, y, x. One off the grid is an error.
                On a GPU the call waits to learn of it, except in a Pipeline's network, where the
                frame fails instead.
        """
        if cuda := cuda_for(self._backend, ("features", "coords"), features, coords):
            encoded = cuda.as_float32(cuda.read(features, "features"), "features")
            cells = cuda.read(coords, "coords")
            lent = cuda.lend(cast(CudaArray, self._native_on(cuda.target).run(encoded, cells)))
            return cast(Kind, lent)
        values = as_host_floats(features, "features").astype(np.float32, copy=False)
        canvas = self._native_on(self._target).run(values, on_host(coords, "coords"))
        if isinstance(canvas, CudaArray):
            return like(Cuda(None, 0).download(canvas), features)
        canvas.flags.writeable = is_tensor(features)  # Torch has no read-only tensors.
        return like(canvas, features)
