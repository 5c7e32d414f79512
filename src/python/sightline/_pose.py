"""Rigid transforms, and a frame's stamp and pose."""

import operator
from dataclasses import dataclass
from typing import SupportsIndex, TypeAlias

from sightline import _core
from sightline._arguments import wrong_type
from sightline._arrays import on_host
from sightline._kinds import Array, Duck, HostArray, Numbers

PoseLists: TypeAlias = tuple[list[float], list[float]]
#: A stamp and a pose for the extension, or None for neither.
FrameContext: TypeAlias = tuple[int | None, PoseLists | None] | None


@dataclass(frozen=True, eq=False)
class Pose:
    """A rigid transform: rotate, then translate.

    Whatever takes a Pose also takes a 4 x 4 matrix, whose last column holds the translation.
    """

    #: x, y and z in metres.
    translation: Numbers | HostArray = (0.0, 0.0, 0.0)
    #: A unit quaternion, with w first.
    rotation_wxyz: Numbers | HostArray = (1.0, 0.0, 0.0, 0.0)

    @classmethod
    def from_rpy(
        cls,
        roll: float = 0.0,
        pitch: float = 0.0,
        yaw: float = 0.0,
        *,
        translation: Numbers | HostArray = (0.0, 0.0, 0.0),
    ) -> "Pose":
        """Turns by these radians about the fixed x, y and z in that order, as ROS and URDF do."""
        angles = as_numbers([roll, pitch, yaw], "roll, pitch and yaw", 3)
        return cls(translation, tuple(_core.rotation_from_rpy(*angles)))


PoseLike: TypeAlias = Pose | Array


def as_numbers(value: Array, name: str, count: int) -> list[float]:
    array = on_host(value, name)
    if array.shape != (count,):
        raise ValueError(f"{name}: shape is {list(array.shape)}, expected [{count}]")
    return list(map(float, array.tolist()))


def as_pose(pose: PoseLike, name: str) -> PoseLists:
    if isinstance(pose, Pose):
        return (
            as_numbers(pose.translation, "translation", 3),
            as_numbers(pose.rotation_wxyz, "rotation_wxyz", 4),
        )
    expected = "expected a Pose or a 4 x 4 matrix"
    try:
        matrix = on_host(pose, name)
    except (TypeError, ValueError):
        raise TypeError(f"{name}: type is {type(pose).__name__}, {expected}") from None
    if matrix.shape != (4, 4):
        raise ValueError(f"{name}: shape is {list(matrix.shape)}, {expected}")
    return _core.pose_from_matrix(list(map(float, matrix.flat)), name)


def from_lists(pose: PoseLists) -> Pose:
    return Pose(tuple(pose[0]), tuple(pose[1]))


def as_stamp(stamp_ns: SupportsIndex) -> int:
    try:
        stamp = operator.index(stamp_ns)
    except TypeError:
        expected = "expected an integer of nanoseconds"
        raise TypeError(f"stamp_ns: value is {stamp_ns!r}, {expected}") from None
    if not -(2**63) <= stamp < 2**63:
        raise ValueError(f"stamp_ns: value is {stamp}, expected one that fits in 64 bits")
    return stamp


def as_context(stamp_ns: SupportsIndex | None, pose: PoseLike | None) -> FrameContext:
    if stamp_ns is None and pose is None:
        return None
    return (
        None if stamp_ns is None else as_stamp(stamp_ns),
        None if pose is None else as_pose(pose, "world_from_sensor"),
    )


def as_contexts(stamps: Duck, poses: Duck) -> list[FrameContext]:
    """Those of a batch's frames. Empty if there are neither stamps nor poses."""
    if stamps is None and poses is None:
        return []
    counts = []
    for name, values in (("stamp_ns", stamps), ("world_from_sensor", poses)):
        try:
            counts += [] if values is None else [len(values)]
        except TypeError:
            raise wrong_type(name, values, "an entry for each frame") from None
    if counts[0] != counts[-1]:
        raise ValueError(
            f"world_from_sensor: there are {counts[1]} frames, but stamp_ns has {counts[0]}"
        )
    nothing = [None] * counts[0]
    stamps, poses = (nothing if values is None else values for values in (stamps, poses))
    return list(map(as_context, stamps, poses))
