from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from os import PathLike
from typing import Any, TypeAlias

from numpy.typing import NDArray

from sightline._nms import OnSight

_Array: TypeAlias = NDArray[Any]
_Candidates: TypeAlias = tuple[_Array, _Array, _Array | None]
_Pose: TypeAlias = tuple[list[float], list[float]]
_Fields: TypeAlias = dict[str, Any]
_Quantizations: TypeAlias = dict[str, tuple[float, int]]

class VoxelForm(Enum):
    PADDED = 0
    MEAN = 1
    DYNAMIC = 2

class NmsOptions: ...

class KittiCamera:
    def to_kitti(self, boxes: _Array, /) -> _Array: ...
    def from_kitti(self, objects: _Array, /) -> _Array: ...
    def image_boxes(self, objects: _Array, width: int, height: int, /) -> _Array: ...

class PillarScatter:
    def run(self, features: _Array, coords: _Array, /) -> _Array: ...

class Pipeline:
    def __init__(
        self,
        path: str | PathLike[str],
        overrides: Sequence[str],
        adapt_tensor: Callable[[Any, str], object],
        /,
    ) -> None: ...
    def classes(self) -> list[str]: ...
    def tensor_names(self) -> list[str]: ...
    def past_sweeps(self) -> int: ...
    def network_settings(self) -> _Fields | None: ...
    def reset(self) -> None: ...
    def prepare(self, points: _Array, stamp_ns: int | None, pose: _Pose | None, /) -> _Fields: ...
    def run_points(
        self,
        points: _Array,
        stamp_ns: int | None,
        pose: _Pose | None,
        network: Callable[[_Fields], Mapping[str, Any]] | None,
        /,
    ) -> _Fields: ...
    def run_tensors(
        self, tensors: Mapping[str, Any], quantization: _Quantizations | None, /
    ) -> tuple[_Fields, Any]: ...
    def run_batch(
        self, tensors: Mapping[str, Any], quantization: _Quantizations | None, /
    ) -> tuple[list[_Fields], Any]: ...
    def run_boxes(self, candidates: _Candidates, /) -> _Fields: ...

def version() -> str: ...
def available_backends() -> list[str]: ...
def cpu_instruction_set() -> str: ...
def on_sight_defaults() -> dict[str, float | bool]: ...
def nms_options(
    metric: str,
    threshold: float,
    class_thresholds: Mapping[int, float] | None,
    on_sight: OnSight | None,
    top_k: int | None,
    max_keep: int | None,
    strategy: str,
) -> NmsOptions: ...
def nms(candidates: _Candidates, options: NmsOptions, backend: str, threads: int, /) -> _Array: ...
def explain_nms(
    candidates: _Candidates, options: NmsOptions, backend: str, threads: int, /
) -> tuple[_Array, _Array, int, int, int, int]: ...
def nms_batch(
    batch: Sequence[_Candidates], options: NmsOptions, backend: str, threads: int, /
) -> list[_Array]: ...
def mask_row_length(box_count: int, /) -> int: ...
def suppression_mask(
    boxes: _Array, labels: _Array | None, out: _Array, rule: NmsOptions, backend: str, threads: int
) -> None: ...
def iou(
    a: _Array,
    b: _Array,
    out: _Array,
    metric: str,
    overlap_only: bool,
    backend: str,
    threads: int,
    /,
) -> None: ...
def floor(x: _Array, out: _Array, bfloat16: bool, backend: str, threads: int, /) -> None: ...
def max(x: _Array, out: _Array, bfloat16: bool, backend: str, threads: int, /) -> None: ...
def select(
    condition: _Array,
    a: _Array,
    b: _Array,
    out: _Array,
    bfloat16: bool,
    backend: str,
    threads: int,
    /,
) -> None: ...
def upsample_nearest3d(
    x: _Array,
    out: _Array,
    scales: Sequence[float] | None,
    bfloat16: bool,
    backend: str,
    threads: int,
) -> None: ...
def voxelize(
    points: _Array,
    range: Sequence[float],
    voxel_size: Sequence[float],
    max_points: int,
    max_voxels: int,
    form: VoxelForm,
    backend: str,
    threads: int,
    /,
) -> tuple[_Array, _Array, _Array]: ...
def make_scatter(
    range: Sequence[float], voxel_size: Sequence[float], channels: int, /
) -> PillarScatter: ...
def to_bottom_z(boxes: _Array, /) -> _Array: ...
def from_bottom_z(boxes: _Array, /) -> _Array: ...
def compose(a_from_b: _Pose, b_from_c: _Pose, /) -> _Pose: ...
def inverse(a_from_b: _Pose, /) -> _Pose: ...
def apply_pose(
    pose: _Pose, boxes: _Array, extras: dict[str, _Array], /
) -> tuple[_Array, dict[str, _Array]]: ...
def to_nuscenes(moving_boxes: _Array, pose: _Pose, /) -> _Array: ...
def from_nuscenes(boxes: _Array, pose: _Pose, /) -> _Array: ...
def make_kitti_camera(
    p2: list[float], r0_rect: list[float], tr_velo_to_cam: list[float], /
) -> KittiCamera: ...
