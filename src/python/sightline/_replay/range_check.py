"""The warning for clouds in another unit or frame than the config's range."""

import numpy as np

from sightline._arrays import HostArray
from sightline._results import Detections

#: A range that looks only one way leaves out half of a full turn by design.
_MOST = 0.75


class RangeCheck:
    """Judges a job by its first cloud with returns, whose counts hold no past sweep's."""

    def __init__(self, where: object, origin_is_outside: bool) -> None:
        self._where, self._origin_is_outside = where, origin_is_outside
        self._is_done = False

    def warnings(self, points: HostArray, detections: Detections) -> list[str]:
        """`points` are rows or records, with x, y and z first."""
        if self._is_done:
            return []
        names = points.dtype.names
        xyz = np.stack([points[name].ravel() for name in names[:3]]) if names else points.T[:3]
        # Organised clouds mark what is no return with NaN or 0, 0, 0.
        zeros = int((xyz == 0).all(axis=0).sum())
        returns = int(np.isfinite(xyz).all(axis=0).sum()) - zeros
        self._is_done = returns > 0
        outside = detections.dropped["out_of_range_points"] - zeros * self._origin_is_outside
        if not returns or outside <= _MOST * returns:
            return []
        return [
            f"warning: {self._where}: {min(outside / returns, 1):.0%} of a cloud's points are out "
            "of the config's range. Check that they are in metres around the sensor, with z up"
        ]
