from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from os import PathLike
from typing import Any, TypeAlias, overload

from numpy.typing import NDArray

from sightline._nms import OnSight

_Array: TypeAlias = NDArray[Any]
_Operand: TypeAlias = _Array | CudaArray
_Target: TypeAlias = str | tuple[int, int] | None
_Allocate: TypeAlias = Callable[[tuple[int, ...], str], CudaArray] | None
_Candidates: TypeAlias = tuple[_Operand, _Operand, _Operand | None]
_Pose: TypeAlias = tuple[list[float], list[float]]
_Fields: TypeAlias = dict[str, Any]
_Quantizations: TypeAlias = dict[str, tuple[float, int]]
_Layout: TypeAlias = Sequence[tuple[int, str]]
_Path: TypeAlias = str | PathLike[str]
_Columns: TypeAlias = tuple[
    list[list[float]], list[float], list[int], list[tuple[str, list[float]]]
]

LEGACY_STREAM: int

class CudaArray:
    @property
    def source(self) -> Any: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def steps(self) -> tuple[int, ...]: ...
    @property
    def size(self) -> int: ...
    @property
    def dtype(self) -> str: ...
    def export(self) -> Any: ...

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
    def run(self, features: _Operand, coords: _Operand, /) -> _Operand: ...

class Pipeline:
    @overload
    def __init__(self, other: Pipeline, target: _Target, /) -> None: ...
    @overload
    def __init__(
        self,
        path: str | PathLike[str],
        overrides: Sequence[str],
        adapt_tensor: Callable[[Any, str], object],
        /,
    ) -> None: ...
    def backend(self) -> str: ...
    def classes(self) -> list[str]: ...
    def tensor_names(self) -> list[str]: ...
    def past_sweeps(self) -> int: ...
    def network_settings(self) -> _Fields | None: ...
    def reset(self) -> None: ...
    def prepare(
        self,
        points: _Operand,
        layout: _Layout,
        stamp_ns: int | None,
        pose: _Pose | None,
        allocate: _Allocate,
        /,
    ) -> _Fields: ...
    def run_points(
        self,
        points: _Operand,
        layout: _Layout,
        stamp_ns: int | None,
        pose: _Pose | None,
        network: Callable[[_Fields], Mapping[str, Any]] | None,
        allocate: _Allocate,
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
def any_may_be_on_cuda(*values: object) -> bool: ...
def import_array(capsule: object, source: object, /) -> CudaArray: ...
def allocate(shape: Sequence[int], dtype: str, target: _Target, /) -> CudaArray: ...
def copy(source: _Operand, destination: _Operand, target: _Target, /) -> None: ...
def synchronize(target: _Target, /) -> None: ...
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
def nms(
    candidates: _Candidates, options: NmsOptions, target: _Target, threads: int, /
) -> _Array: ...
def explain_nms(
    candidates: _Candidates, options: NmsOptions, target: _Target, threads: int, /
) -> tuple[_Array, _Array, int, int, int, int]: ...
def nms_batch(
    batch: Sequence[_Candidates], options: NmsOptions, target: _Target, threads: int, /
) -> list[_Array]: ...
def mask_row_length(box_count: int, /) -> int: ...
def suppression_mask(
    boxes: _Operand,
    labels: _Operand | None,
    out: _Operand,
    rule: NmsOptions,
    target: _Target,
    threads: int,
) -> None: ...
def iou(
    a: _Operand,
    b: _Operand,
    out: _Operand,
    metric: str,
    overlap_only: bool,
    target: _Target,
    threads: int,
    /,
) -> None: ...
def floor(x: _Operand, out: _Operand, bfloat16: bool, target: _Target, threads: int, /) -> None: ...
def max(x: _Operand, out: _Operand, bfloat16: bool, target: _Target, threads: int, /) -> None: ...
def select(
    condition: _Operand,
    a: _Operand,
    b: _Operand,
    out: _Operand,
    bfloat16: bool,
    target: _Target,
    threads: int,
    /,
) -> None: ...
def upsample_nearest3d(
    x: _Operand,
    out: _Operand,
    scales: Sequence[float] | None,
    bfloat16: bool,
    target: _Target,
    threads: int,
) -> None: ...
def voxelize(
    points: _Operand,
    range: Sequence[float],
    voxel_size: Sequence[float],
    max_points: int,
    max_voxels: int,
    form: VoxelForm,
    target: _Target,
    threads: int,
    allocate: _Allocate,
    /,
) -> tuple[_Operand, _Operand, _Operand]: ...
def make_scatter(
    range: Sequence[float], voxel_size: Sequence[float], channels: int, target: _Target, /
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
def read_cloud(path: _Path, values_per_point: int, /) -> tuple[_Array, list[bytes]]: ...
def write_csv(path: _Path, columns: _Columns, classes: list[str], /) -> None: ...
def write_json(
    path: _Path,
    columns: _Columns,
    classes: list[str],
    name: _Path,
    stamp_ns: int | None,
    frame_id: str,
    /,
) -> None: ...
def write_file(path: _Path, content: bytes, /) -> None: ...
def describe_config(path: _Path, overrides: Sequence[str], /) -> _Fields: ...
