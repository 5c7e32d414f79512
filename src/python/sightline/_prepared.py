"""What `Pipeline.prepare` returns."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

import numpy as np

from sightline._arrays import like
from sightline._core import CudaArray, pad_voxels
from sightline._cuda import Cuda, cuda_of
from sightline._kinds import Duck, Kind
from sightline._scans import Twist


class _PaddedWhenRead:
    """Stands for a frame's voxels until they are read. Few who take pillar features ever do."""

    def __get__(self, frame: object, owner: object = None) -> Duck:
        if frame is None:
            return None  # The field's default.
        fields = vars(frame)
        if pad := fields.get("_pad_voxels"):
            fields.setdefault("voxels", like(pad(), fields["counts"]))
            fields.pop("_pad_voxels", None)
        return fields["voxels"]


_PADDED_WHEN_READ: Any = _PaddedWhenRead()


@dataclass(frozen=True, eq=False)
class PreparedFrame(Generic[Kind]):
    """A network's input, in new arrays. Those of stages that the config lacks are None."""

    #: float32 [N, 5]: x, y, z, intensity, time lag. With nothing to preprocess, the caller's own.
    points: Kind
    #: How many earlier scans the points hold, without the repeats of `preprocess.fill_sweeps`.
    past_sweeps: int
    #: How many points were lost, by cause.
    dropped: dict[str, int]
    #: Seconds, in the order in which the stages ran.
    stage_times: dict[str, float]
    #: float32 [V, max_points, values], or [V, values] for means.
    voxels: Kind | None = _PADDED_WHEN_READ
    #: int32 [V, 3]: each voxel's cell as z, y, x.
    coords: Kind | None = None
    #: int32 [V]: the points that each voxel keeps.
    counts: Kind | None = None
    #: int32 [N]: each point's voxel, or -1.
    point_voxels: Kind | None = None
    #: float32 [V, max_points, features].
    pillar_features: Kind | None = None
    #: The motion that the points were corrected for, if they were.
    twist: Twist | None = None

    def __getstate__(self) -> dict[str, Any]:
        _ = self.voxels
        return vars(self)


def as_prepared_frame(
    fields: dict[str, Any], points: Duck, cuda: Cuda | None
) -> PreparedFrame[Duck]:
    """Its arrays are of the kind of `points`."""
    pad = None
    if "kept_points" in fields:
        # The user may write to the counts before reading the voxels.
        counts, max_points = fields["counts"].copy(), fields["pillar_features"].shape[1]
        pad = partial(pad_voxels, fields.pop("kept_points"), counts, max_points)
        if cuda_of(points):  # They go to the device on this call's stream, with the rest.
            fields["voxels"], pad = pad(), None
    for name, value in fields.items():
        if isinstance(value, np.ndarray | CudaArray):
            fields[name] = like(value, points, cuda)
    if fields["points"] is None:
        fields["points"] = points
    if "twist" in fields:
        fields["twist"] = Twist(*map(tuple, fields["twist"]))
    frame: PreparedFrame[Duck] = PreparedFrame(**fields)
    if pad:
        del vars(frame)["voxels"]
        vars(frame)["_pad_voxels"] = pad
    return frame
