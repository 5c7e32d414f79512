"""Rigid transforms."""

from dataclasses import dataclass

from sightline._arrays import Array, on_host

PoseLists = tuple[list[float], list[float]]


@dataclass(frozen=True, eq=False)
class Pose:
    """A rigid transform: rotate, then translate."""

    #: x, y and z in metres.
    translation: Array = (0.0, 0.0, 0.0)
    #: A unit quaternion, with w first.
    rotation_wxyz: Array = (1.0, 0.0, 0.0, 0.0)


def _as_numbers(value: Array, name: str, count: int) -> list[float]:
    array = on_host(value, name)
    if array.shape != (count,):
        raise ValueError(f"{name}: shape is {list(array.shape)}, expected [{count}]")
    return [float(number) for number in array]


def as_pose(pose: Pose, name: str) -> PoseLists:
    if not isinstance(pose, Pose):
        raise TypeError(f"{name}: type is {type(pose).__name__}, expected a Pose")
    return (
        _as_numbers(pose.translation, "translation", 3),
        _as_numbers(pose.rotation_wxyz, "rotation_wxyz", 4),
    )
