from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from os import PathLike
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]
_Operand: TypeAlias = _Array | CudaArray
_Target: TypeAlias = str | tuple[int, int] | None
_Allocate: TypeAlias = Callable[[tuple[int, ...], str], CudaArray] | None
_Origin: TypeAlias = list[float] | None
_Candidates: TypeAlias = tuple[_Operand, _Operand, _Operand | None, _Origin]
_Pose: TypeAlias = tuple[list[float], list[float]]
_Frame: TypeAlias = tuple[int | None, _Pose | None] | None
_Extras: TypeAlias = dict[str, _Array | list[str]]
#: The arguments of `nms` or `suppression_mask`, in the order that bind_nms.cpp reads them.
_Options: TypeAlias = tuple[object, ...]
_Detector: TypeAlias = tuple[_Pose, tuple[str, ...], str]
_Source: TypeAlias = _Path | SavedBoxes | dict[str, SavedBoxes]
_Fields: TypeAlias = dict[str, Any]
_Quantizations: TypeAlias = dict[str, tuple[float, int]]
_Layout: TypeAlias = Sequence[tuple[int, str]]
_Twist: TypeAlias = tuple[list[float], list[float]]
_Times: TypeAlias = tuple[_Array, str]
_Scan: TypeAlias = tuple[str, _Operand, _Layout, _Times | None, int | None, _Pose | None]
_Rig: TypeAlias = tuple[Sequence[_Scan], _Frame, _Twist | None]
_Path: TypeAlias = str | PathLike[str]

LEGACY_STREAM: int
MAX_CONFIG_BYTES: int
MAX_CONFIG_DEPTH: int

@final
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

class SavedBoxOptions:
    keep_kitti_lines: bool

class EvaluationOptions: ...

class Table:
    numbers_may_be_names: bool
    def fields(self) -> _Fields: ...
    def write(self, path: _Path, /) -> None: ...
    def adopt_classes(self, classes: Sequence[str], /) -> None: ...

class SavedBoxes:
    def table(self) -> Table: ...
    def detector(self) -> _Detector | None: ...
    def move_to_model(self, model_from_sensor: _Pose, /) -> None: ...

class Config:
    @property
    def backend(self) -> str: ...
    @property
    def classes(self) -> tuple[str, ...]: ...
    @property
    def past_sweeps(self) -> int: ...
    @property
    def output_frame(self) -> str: ...
    @property
    def model_from_sensor(self) -> _Pose: ...
    @property
    def sensors(self) -> list[tuple[str, str, _Pose | None, float]]: ...
    @property
    def has_network(self) -> bool: ...
    @property
    def has_tracker(self) -> bool: ...

class KittiCamera:
    def to_kitti(self, boxes: _Array, /) -> _Array: ...
    def from_kitti(self, objects: _Array, /) -> _Array: ...
    def sees(self, positions: _Array, width: int, height: int, /) -> _Array: ...
    def image_boxes(self, objects: _Array, width: int, height: int, /) -> _Array: ...

class PillarScatter:
    def run(self, features: _Operand, coords: _Operand, /) -> _Operand: ...

class Pipeline:
    def __init__(
        self,
        config: Config,
        stream: tuple[int, int] | None,
        adapt_tensor: Callable[[Any, str], object],
        find_onnx_runtime: Callable[[], str],
        /,
    ) -> None: ...
    def tensor_names(self) -> list[str]: ...
    def reset(self) -> None: ...
    def set(self, config: Config, /) -> None: ...
    def has_run(self) -> bool: ...
    def prepare(self, scans: _Rig, allocate: _Allocate, /) -> _Fields: ...
    def run_clouds(
        self,
        scans: _Rig,
        network: Callable[[_Fields], Mapping[str, Any]] | None,
        allocate: _Allocate,
        keep_candidates: bool,
        /,
    ) -> _Fields: ...
    def run_tensors(
        self,
        tensors: Mapping[str, Any],
        quantization: _Quantizations | None,
        frame: _Frame,
        keep_candidates: bool,
        /,
    ) -> tuple[_Fields, Any]: ...
    def enqueue(
        self, tensors: Mapping[str, Any], quantization: _Quantizations | None, /
    ) -> None: ...
    def collect(self, frame: _Frame, keep_candidates: bool, /) -> tuple[_Fields, Any]: ...
    def run_batch(
        self,
        tensors: Mapping[str, Any],
        quantization: _Quantizations | None,
        frames: list[_Frame],
        keep_candidates: bool,
        /,
    ) -> tuple[list[_Fields], Any]: ...
    def run_sources(
        self, sources: list[tuple[Table, _Pose | None] | None], keep_candidates: bool, /
    ) -> _Fields: ...
    def run_boxes(
        self,
        candidates: _Candidates,
        extras: _Extras | None,
        frame: _Frame,
        keep_candidates: bool,
        /,
    ) -> _Fields: ...

def version() -> str: ...
def available_backends() -> list[str]: ...
def cpu_instruction_set() -> str: ...
def any_may_be_on_cuda(*values: object) -> bool: ...
def any_value_may_be_on_cuda(values: dict[str, Any], /) -> bool: ...
def import_array(capsule: object, source: object, /) -> CudaArray: ...
def allocate(shape: Sequence[int], dtype: str, target: _Target, /) -> CudaArray: ...
def copy(source: _Operand, destination: _Operand, target: _Target, /) -> None: ...
def synchronize(target: _Target, /) -> None: ...
def is_coarse(coordinate: float, /) -> bool: ...
def choose_origin(positions: _Array, /) -> _Origin: ...
def narrow_boxes(boxes: _Array, name: str, /) -> tuple[_Array, _Origin]: ...
def on_sight_defaults() -> dict[str, float | bool]: ...
def nms(candidates: _Candidates, options: _Options, target: _Target, threads: int, /) -> _Array: ...
def nms_if_plain(
    boxes: object,
    scores: object,
    labels: object,
    options: _Options,
    target: _Target,
    threads: int,
    /,
) -> Any: ...
def explain_nms(
    candidates: _Candidates, options: _Options, target: _Target, threads: int, /
) -> tuple[_Array, _Array, int, int, int, int]: ...
def soft_nms(
    candidates: _Candidates, options: _Options, target: _Target, threads: int, /
) -> tuple[_Array, _Array]: ...
def vote_nms(
    candidates: _Candidates,
    velocity: _Array | None,
    options: _Options,
    target: _Target,
    threads: int,
    /,
) -> tuple[_Array, _Array, _Array]: ...
def nms_batch(
    batch: Sequence[_Candidates], options: _Options, target: _Target, threads: int, /
) -> list[_Array]: ...
def mask_row_length(box_count: int, /) -> int: ...
def suppression_mask(
    boxes: _Operand,
    origin: _Origin,
    labels: _Operand | None,
    out: _Operand,
    rule: _Options,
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
def iou_forward(
    a: _Operand,
    b: _Operand,
    out: _Operand,
    formula: tuple[str, int],
    target: _Target,
    threads: int,
    /,
) -> None: ...
def iou_backward(
    a: _Operand,
    b: _Operand,
    weights: _Operand,
    of_a: _Operand,
    of_b: _Operand,
    formula: tuple[str, int],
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
def points_in_boxes(
    points: _Operand, layout: _Layout, boxes: _Operand, margin: Sequence[float], /
) -> _Array: ...
def point_box_pairs(
    points: _Operand, layout: _Layout, boxes: _Operand, margin: Sequence[float], /
) -> tuple[_Array, _Array]: ...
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
def pad_voxels(kept_points: _Operand, counts: _Operand, max_points: int, /) -> _Operand: ...
def make_scatter(
    range: Sequence[float], voxel_size: Sequence[float], channels: int, target: _Target, /
) -> PillarScatter: ...
def to_bottom_z(boxes: _Array, /) -> _Array: ...
def from_bottom_z(boxes: _Array, /) -> _Array: ...
def compose(a_from_b: _Pose, b_from_c: _Pose, /) -> _Pose: ...
def inverse(a_from_b: _Pose, /) -> _Pose: ...
def rotation_from_rpy(roll: float, pitch: float, yaw: float, /) -> list[float]: ...
def pose_from_matrix(matrix: list[float], name: str, /) -> _Pose: ...
def apply_pose(
    pose: _Pose, boxes: _Array, extras: _Extras, /
) -> tuple[_Array, dict[str, _Array]]: ...
def to_nuscenes(moving_boxes: _Array, pose: _Pose, /) -> _Array: ...
def from_nuscenes(boxes: _Array, pose: _Pose, /) -> tuple[_Array, _Array]: ...
def read_kitti_calibration(path: _Path, /) -> tuple[list[float], list[float], list[float]]: ...
def make_kitti_camera(
    p2: list[float], r0_rect: list[float], tr_velo_to_cam: list[float], /
) -> KittiCamera: ...
def read_cloud(
    path: _Path,
    values_per_point: int | None,
    value_type: str,
    check_layout: bool,
    decoded: object,
    /,
) -> tuple[_Array, tuple[str, ...], _Array | None]: ...
def is_time_field(name: str, /) -> bool: ...
def twist_between(earlier: _Pose, later: _Pose, seconds: float, /) -> _Twist: ...
def find_point_fields(names: Sequence[str], /) -> list[int]: ...
def find_config(argument: _Path, shipped_folder: _Path, /) -> bytes: ...
def change_config(text: bytes, overrides: Sequence[str], changes: list[str], /) -> bytes: ...
def parse_config(
    text: bytes, overrides: Sequence[str], name: str, model_dir: _Path, /
) -> Config: ...
def stated_values(text: bytes, overrides: Sequence[str], /) -> dict[str, str]: ...
def tune(
    config: bytes,
    config_name: str,
    overrides: Sequence[str],
    candidates: _Path,
    labels: _Path,
    rules: EvaluationOptions,
    f1: bool,
    calibration: _Path | None,
    poses: _Path | None,
    /,
) -> tuple[str, str]: ...
def pillar_presets() -> dict[str, list[str]]: ...
def network_outputs(
    config: Config, points: _Operand, frame: _Frame, library: _Path, /
) -> dict[str, _Array]: ...
def make_table(
    arrays: _Candidates, extras: _Extras, frame: _Frame, classes: Sequence[str], frame_id: str, /
) -> Table: ...
def detector_facts(config: Config, /) -> _Detector: ...
def saved_box_options(
    detector: _Detector | None, calibration: _Path | None, poses: _Path | None, /
) -> SavedBoxOptions: ...
def kitti_boxes(types: list[str], rows: NDArray[np.float64], /) -> SavedBoxes: ...
def saved_boxes(table: Table, detector: _Detector | None, /) -> SavedBoxes: ...
def read_saved_file(path: _Path, options: SavedBoxOptions, /) -> SavedBoxes: ...
def evaluation_options(
    protocol: str,
    metric: str | None,
    iou: float | None,
    class_ious: Mapping[str, float] | None,
    aliases: Mapping[str, str] | None,
    any_class: bool,
    min_score: float | None,
    max_distance: float | None,
    match_distance: float | None,
    bands: list[float],
    worst: int,
    /,
) -> EvaluationOptions: ...
def evaluate(
    results: _Source, labels: _Source, options: EvaluationOptions, saved: SavedBoxOptions, /
) -> dict[str, Any]: ...
def write_kitti_tracks(
    path: _Path, frames: dict[int, SavedBoxes], calib: _Path, width: int, height: int, /
) -> None: ...
def write_nuscenes_tracks(
    path: _Path, samples: Iterable[tuple[str, SavedBoxes]], uses: Sequence[bool], /
) -> None: ...
def is_own_picture(path: _Path, /) -> bool: ...
def draw(
    points: _Operand,
    layout: _Layout,
    boxes: SavedBoxes,
    removed: Table | None,
    labels: SavedBoxes | None,
    iou: float | None,
    class_ious: Mapping[str, float],
    config: Config | None,
    past: list[Table],
    title: str,
    subtitle: str | None,
    width: int,
    height: int,
    path: _Path | None,
    /,
) -> NDArray[np.uint8]: ...
