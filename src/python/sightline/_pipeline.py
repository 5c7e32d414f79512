"""A whole detector, made from a YAML file."""

import operator
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from sightline import _core
from sightline._arguments import names_wrong_arguments
from sightline._arrays import Array, as_candidates, as_points, like, on_host

_PoseLists = tuple[list[float], list[float]]


@dataclass(frozen=True, eq=False)
class Pose:
    """A rigid transform: rotate, then translate."""

    #: x, y and z in metres.
    translation: Array = (0.0, 0.0, 0.0)
    #: A unit quaternion, with w first.
    rotation_wxyz: Array = (1.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True, eq=False)
class PreparedFrame:
    """A network's input, in new arrays. Those of stages that the config lacks are None."""

    #: float32 [N, 5]: x, y, z, intensity, time lag. With nothing to preprocess, the caller's own.
    points: Array
    #: How many past sweeps the points hold.
    past_sweeps: int
    #: How many points were lost, by cause.
    dropped: dict[str, int]
    #: Seconds, in the order in which the stages ran.
    stage_times: dict[str, float]
    #: float32 [V, max_points, values], or [V, values] for means.
    voxels: Array | None = None
    #: int32 [V, 3]: each voxel's cell as z, y, x.
    coords: Array | None = None
    #: int32 [V]: the points that each voxel keeps.
    counts: Array | None = None
    #: int32 [N]: each point's voxel, or -1.
    point_voxels: Array | None = None
    #: float32 [V, max_points, features].
    pillar_features: Array | None = None


@dataclass(frozen=True, eq=False)
class Detections:
    """One frame's boxes, best first. The arrays are new, so later frames do not change them."""

    #: float32 [N, 7].
    boxes: Array
    #: float32 [N].
    scores: Array
    #: int32 [N]: indices into `Pipeline.classes`.
    labels: Array
    #: int64 [N]: each box's index among the caller's boxes, or the head's proposals.
    candidate_indices: Array
    #: Further float32 [N] values by name, such as "vx".
    extras: dict[str, Array]
    candidate_count: int
    #: How many points and boxes were lost, by cause.
    dropped: dict[str, int]
    #: Seconds, in the order in which the stages ran.
    stage_times: dict[str, float]

    def __len__(self) -> int:
        return len(self.boxes)


def _as_numbers(value: Array, name: str, count: int) -> list[float]:
    array = on_host(value, name)
    if array.shape != (count,):
        raise ValueError(f"{name}: shape is {list(array.shape)}, expected [{count}]")
    return [float(number) for number in array]


def _as_pose(pose: Pose | None) -> _PoseLists | None:
    if pose is None:
        return None
    if not isinstance(pose, Pose):
        raise TypeError(f"world_from_sensor: type is {type(pose).__name__}, expected a Pose")
    return (
        _as_numbers(pose.translation, "translation", 3),
        _as_numbers(pose.rotation_wxyz, "rotation_wxyz", 4),
    )


def _as_stamp(stamp_ns: int | None) -> int | None:
    if stamp_ns is None:
        return None
    if not hasattr(stamp_ns, "__index__"):
        raise TypeError(f"stamp_ns: value is {stamp_ns!r}, expected an integer of nanoseconds")
    stamp = operator.index(stamp_ns)
    if not -(2**63) <= stamp < 2**63:
        raise ValueError(f"stamp_ns: value is {stamp}, expected one that fits in 64 bits")
    return stamp


def _as_detections(fields: dict[str, Any], model: Array) -> Detections:
    for name in ("boxes", "scores", "labels", "candidate_indices"):
        fields[name] = like(fields[name], model)
    fields["extras"] = {name: like(values, model) for name, values in fields["extras"].items()}
    return Detections(**fields)


class Pipeline:
    """Takes a cloud or ready-made boxes to detections.

    Calls from several threads take turns; make a Pipeline for each to run frames in parallel. One
    that has threads of its own must be made after any fork.

    Args:
        config: The path of a YAML file.
        overrides: "KEY=VALUE" strings, such as "nms.0.threshold=0.3" or "runtime.threads=2".
    """

    @names_wrong_arguments
    def __init__(self, config: str | PathLike[str], *, overrides: Sequence[str] = ()) -> None:
        self._native = _core.Pipeline(config, overrides)
        self._warns_of_no_pose = self._native.past_sweeps() > 0

    @property
    def classes(self) -> list[str]:
        """The name of each label."""
        return self._native.classes()

    def reset(self) -> None:
        """Forgets all past sweeps, for a new sequence."""
        self._native.reset()

    def prepare(
        self, points: Array, *, stamp_ns: int | None = None, world_from_sensor: Pose | None = None
    ) -> PreparedFrame:
        """Takes a cloud through preprocessing, voxels and pillar features, for your own network.

        The arguments are those of `run`. `run_boxes` then takes the network's boxes.
        """
        fields = self._native.prepare(as_points(points), *self._place(stamp_ns, world_from_sensor))
        for name, value in fields.items():
            if isinstance(value, np.ndarray):
                fields[name] = like(value, points)
        if fields["points"] is None:
            fields["points"] = points
        return PreparedFrame(**fields)

    def run(
        self,
        frame: Array,
        *,
        stamp_ns: int | None = None,
        world_from_sensor: Pose | None = None,
    ) -> Detections:
        """Detects boxes in one cloud. They are in the model's frame.

        Args:
            frame: Points as [N, 3 or more]: x, y, z, then intensity.
            stamp_ns: When a cloud was taken. Only `preprocess.past_sweeps` reads it and the pose.
            world_from_sensor: Takes a cloud into a frame that stands still, such as map or odom.
        """
        if isinstance(frame, Mapping):
            raise TypeError(
                f"frame: type is {type(frame).__name__}, expected points as [N, 3 or more]; "
                "ready-made boxes go to run_boxes(boxes, scores, labels)"
            )
        place = self._place(stamp_ns, world_from_sensor)
        return _as_detections(self._native.run_points(as_points(frame), *place), frame)

    def run_boxes(self, boxes: Array, scores: Array, labels: Array | None = None) -> Detections:
        """Takes ready-made boxes, such as a network's, through the score threshold and NMS steps.

        Args:
            boxes: [N, 7].
            scores: [N].
            labels: [N] indices into `classes`. Without them, every box has label 0.
        """
        return _as_detections(self._native.run_boxes(as_candidates(boxes, scores, labels)), boxes)

    def _place(
        self, stamp_ns: int | None, pose: Pose | None
    ) -> tuple[int | None, _PoseLists | None]:
        if self._warns_of_no_pose and (stamp_ns is None or pose is None):
            self._warns_of_no_pose = False
            missing = "world_from_sensor" if pose is None else "stamp_ns"
            warnings.warn(
                f"preprocess.past_sweeps is set but a frame has no {missing}, so it is used alone",
                stacklevel=3,
            )
        return _as_stamp(stamp_ns), _as_pose(pose)
