"""Boxes in other frames and in the data sets' conventions.

Boxes are [N, 7] and come back as new float32 arrays, of the kind that went in. The arithmetic is
float64, no angle is wrapped, and a value that is not finite spoils only its own box.
"""

import math
from dataclasses import dataclass, replace
from typing import overload

import numpy as np

from sightline import _core
from sightline._arguments import names_wrong_arguments
from sightline._arrays import Array, HostArray, as_boxes, like, on_host
from sightline._pose import Pose, as_pose
from sightline._results import Detections

__all__ = [
    "KittiCamera",
    "KittiObjects",
    "NuScenesBoxes",
    "apply_pose",
    "compose",
    "from_bottom_z",
    "from_nuscenes",
    "inverse",
    "to_bottom_z",
    "to_nuscenes",
    "turn_velocity",
]

_IDENTITY = Pose()


@dataclass(frozen=True, eq=False)
class NuScenesBoxes:
    """The geometry of nuScenes annotations or results, in float64."""

    #: [N, 3]: the centres.
    translation: Array
    #: [N, 3]: width, length and height.
    size: Array
    #: [N, 4]: unit quaternions. They keep the roll and pitch of a pose.
    rotation_wxyz: Array
    #: [N, 2]. None stands for zeros.
    velocity: Array | None = None


@dataclass(frozen=True, eq=False)
class KittiObjects:
    """The 3D fields of KITTI labels in float64, in the rectified camera's frame."""

    #: [N, 3]: height, width and length.
    dimensions: Array
    #: [N, 3]: the middle of the bottom face; x right, y down and z forward.
    location: Array
    #: [N].
    rotation_y: Array
    #: [N]: the heading as seen along the ray to the object. It is never read.
    alpha: Array | None = None


def _rows(boxes: Array) -> HostArray:
    return np.ascontiguousarray(as_boxes(boxes), np.float32)


def _table(dtype: type, /, **columns: tuple[Array | None, tuple[int, ...]]) -> HostArray:
    """Joins arrays of N rows, each given with the shape of a row. None stands for zeros."""
    parts: list[HostArray] = []
    for name, (value, row) in columns.items():
        if value is None and parts:
            value = np.zeros((len(parts[0]), *row))
        array = on_host(value, name)
        if array.shape == (0,):
            array = array.reshape(0, *row)
        rows = parts[0].shape[:1] if parts else array.shape[:1]
        if not rows or array.shape != (*rows, *row):
            expected = ", ".join(map(str, (rows[0] if parts else "N", *row)))
            raise ValueError(f"{name}: shape is {list(array.shape)}, expected [{expected}]")
        parts.append(array.reshape(len(array), math.prod(row)))
    return np.ascontiguousarray(np.hstack(parts), dtype)


def _split(table: HostArray, model: Array, *columns: int | slice) -> list[Array]:
    return [like(table[:, part].copy(), model) for part in columns]


def to_bottom_z(boxes: Array) -> Array:
    """Moves z to the bottom face, as in mmdetection3d. Nothing else here takes such boxes."""
    return like(_core.to_bottom_z(_rows(boxes)), boxes)


def from_bottom_z(boxes: Array) -> Array:
    """Moves z back to the centre."""
    return like(_core.from_bottom_z(_rows(boxes)), boxes)


def compose(a_from_b: Pose, b_from_c: Pose) -> Pose:
    """Gives a_from_c. Compose poses before applying them, so that boxes are rounded only once."""
    pose = _core.compose(as_pose(a_from_b, "a_from_b"), as_pose(b_from_c, "b_from_c"))
    return Pose(*map(tuple, pose))


def inverse(a_from_b: Pose) -> Pose:
    """Gives b_from_a."""
    return Pose(*map(tuple, _core.inverse(as_pose(a_from_b, "a_from_b"))))


@overload
def apply_pose(new_from_old: Pose, boxes: Detections) -> Detections: ...
@overload
def apply_pose(new_from_old: Pose, boxes: Array) -> Array: ...
def apply_pose(new_from_old: Pose, boxes: Detections | Array) -> Detections | Array:
    """Moves boxes into another frame, or Detections with their velocities and variances.

    A box stays upright and keeps its size: under roll or pitch its centre moves exactly, and its
    heading and velocity are the turned ones as seen from above.
    """
    pose = as_pose(new_from_old, "new_from_old")
    if not isinstance(boxes, Detections):
        return like(_core.apply_pose(pose, _rows(boxes), {})[0], boxes)
    columns = {
        name: _table(np.float32, **{name: (values, ())}) for name, values in boxes.extras.items()
    }
    moved, turned = _core.apply_pose(pose, _rows(boxes.boxes), columns)
    extras = {name: like(turned[name], boxes.boxes) for name in columns}
    return replace(boxes, boxes=like(moved, boxes.boxes), extras=extras)


def turn_velocity(new_from_old: Pose, velocity: Array) -> Array:
    """[N, 2] velocities along the axes of another frame, as `apply_pose` turns them."""
    table = _table(np.float32, velocity=(velocity, (2,)))
    columns = {"vx": table[:, :1].copy(), "vy": table[:, 1:].copy()}
    boxes = np.zeros((len(table), 7), np.float32)
    _, turned = _core.apply_pose(as_pose(new_from_old, "new_from_old"), boxes, columns)
    return like(np.column_stack([turned["vx"], turned["vy"]]), velocity)


def to_nuscenes(
    boxes: Array, velocity: Array | None = None, *, global_from_lidar: Pose = _IDENTITY
) -> NuScenesBoxes:
    """`velocity` is [N, 2]. The default pose stays in the boxes' frame."""
    table = _table(np.float32, boxes=(as_boxes(boxes), (7,)), velocity=(velocity, (2,)))
    found = _core.to_nuscenes(table, as_pose(global_from_lidar, "global_from_lidar"))
    return NuScenesBoxes(*_split(found, boxes, *np.s_[:3, 3:6, 6:10, 10:]))


def from_nuscenes(
    boxes: NuScenesBoxes, *, global_from_lidar: Pose = _IDENTITY
) -> tuple[Array, Array]:
    """Upright [N, 7] boxes with yaws from -π to π, and their [N, 2] velocities."""
    _require_type("boxes", boxes, NuScenesBoxes)
    table = _table(
        np.float64,
        translation=(boxes.translation, (3,)),
        size=(boxes.size, (3,)),
        rotation_wxyz=(boxes.rotation_wxyz, (4,)),
        velocity=(boxes.velocity, (2,)),
    )
    found = _core.from_nuscenes(table, as_pose(global_from_lidar, "global_from_lidar"))
    upright, velocity = _split(found, boxes.translation, *np.s_[:7, 7:])
    return upright, velocity


class KittiCamera:
    """Converts between the lidar's frame and KITTI's left colour camera, as OpenPCDet does.

    Args:
        p2: The calibration file's line of that name, flat or [3, 4].
        r0_rect: Flat or [3, 3].
        tr_velo_to_cam: Flat or [3, 4].
    """

    def __init__(self, *, p2: Array, r0_rect: Array, tr_velo_to_cam: Array) -> None:
        self._native = _core.make_kitti_camera(
            _matrix("p2", p2, 4),
            _matrix("r0_rect", r0_rect, 3),
            _matrix("tr_velo_to_cam", tr_velo_to_cam, 4),
        )

    def to_kitti(self, boxes: Array) -> KittiObjects:
        """From [N, 7] in the lidar's frame."""
        table = self._native.to_kitti(_rows(boxes))
        return KittiObjects(*_split(table, boxes, *np.s_[:3, 3:6, 6, 7]))

    def from_kitti(self, objects: KittiObjects) -> Array:
        """[N, 7] in the lidar's frame."""
        return like(self._native.from_kitti(_kitti_table(objects)), objects.location)

    @names_wrong_arguments
    def image_boxes(self, objects: KittiObjects, image_width: int, image_height: int) -> Array:
        """float64 [N, 4]: left, top, right and bottom in pixels, clamped to the image.

        What is nearer than 0.1 m is cut off first, and an object with nothing left gives NaN.
        """
        found = self._native.image_boxes(_kitti_table(objects), image_width, image_height)
        return like(found, objects.location)


def _require_type(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name}: type is {type(value).__name__}, expected {kind.__name__}")


def _matrix(name: str, value: Array, columns: int) -> list[float]:
    array = on_host(value, name)
    if array.shape not in ((3, columns), (3 * columns,)):
        expected = f"[3, {columns}] or [{3 * columns}]"
        raise ValueError(f"{name}: shape is {list(array.shape)}, expected {expected}")
    return [float(number) for number in array.flat]


def _kitti_table(objects: KittiObjects) -> HostArray:
    _require_type("objects", objects, KittiObjects)
    return _table(
        np.float64,
        dimensions=(objects.dimensions, (3,)),
        location=(objects.location, (3,)),
        rotation_y=(objects.rotation_y, ()),
        alpha=(None, ()),
    )
