"""What a Pipeline returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sightline._arrays import Array, like
from sightline._core import CudaArray
from sightline._cuda import Cuda, library_of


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
    #: Further float32 [N] values by name, such as "vx" and "var_x".
    extras: dict[str, Array]
    #: How many boxes were considered, every anchor or peak included.
    candidate_count: int
    #: How many points and boxes were lost, by cause.
    dropped: dict[str, int]
    #: Seconds, in the order in which the stages ran.
    stage_times: dict[str, float]

    def __len__(self) -> int:
        return len(self.boxes)

    @property
    def velocity(self) -> Array | None:
        """float32 [N, 2]: the extras "vx" and "vy". None if the head has no velocity."""
        if "vx" not in self.extras or "vy" not in self.extras:
            return None
        return library_of(self.boxes).stack((self.extras["vx"], self.extras["vy"]), 1)


def as_prepared_frame(fields: dict[str, Any], points: Array, cuda: Cuda | None) -> PreparedFrame:
    """Its arrays are of the kind of `points`."""
    for name, value in fields.items():
        if isinstance(value, np.ndarray | CudaArray):
            fields[name] = like(value, points, cuda)
    if fields["points"] is None:
        fields["points"] = points
    return PreparedFrame(**fields)


def as_detections(fields: dict[str, Any], model: Array, cuda: Cuda | None = None) -> Detections:
    """Its arrays are of the kind of `model`."""
    if type(model) is not np.ndarray:
        for name in ("boxes", "scores", "labels", "candidate_indices"):
            fields[name] = like(fields[name], model, cuda)
        fields["extras"] = {
            name: like(values, model, cuda) for name, values in fields["extras"].items()
        }
    # A frozen dataclass's own __init__ would double the cost of a call.
    detections = object.__new__(Detections)
    object.__setattr__(detections, "__dict__", fields)
    return detections
