"""ROS's tree of transforms, with a bounded past. It needs no bag library."""

import math
from bisect import bisect_left, insort
from operator import itemgetter
from typing import Any

import numpy as np

from sightline._pose import Pose
from sightline._replay.point_cloud2 import stamp_ns
from sightline.convert import compose, inverse

#: How much of each transform's past is kept.
_HISTORY_NS = 30 * 10**9
#: How far a stamp may lie before a transform's first sample, or after its last.
_EXTRAPOLATION_NS = 10**8

_stamp = itemgetter(0)


class NotJoinedError(ValueError):
    """Two frames are in different trees."""


def plain_frame(frame_id: str) -> str:
    """ROS 1 allows a slash before a frame's name, which means the same frame."""
    return frame_id.lstrip("/")


def _between(first: Pose, second: Pose, fraction: float) -> Pose:
    """Along the line, and along the shorter arc."""
    start, end = np.array(first.rotation_wxyz), np.array(second.rotation_wxyz)
    if start @ end < 0:
        end = -end
    arc = np.arccos(min(start @ end, 1)) / np.pi
    weights = [share * np.sinc(share * arc) / np.sinc(arc) for share in (1 - fraction, fraction)]
    shift = np.asarray(second.translation) - np.asarray(first.translation)
    return Pose(first.translation + fraction * shift, weights[0] * start + weights[1] * end)


class TfTree:
    """Frames are named as by plain_frame. What it cannot answer raises ValueError."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._static: dict[str, Pose] = {}
        self._samples: dict[str, list[tuple[int, Pose]]] = {}

    def add(self, stamped: Any, is_static: bool) -> None:
        """Takes a geometry_msgs/TransformStamped."""
        child, stamp = plain_frame(stamped.child_frame_id), stamp_ns(stamped.header)
        move, turn = stamped.transform.translation, stamped.transform.rotation
        pose = Pose((move.x, move.y, move.z), (turn.w, turn.x, turn.y, turn.z))
        self._parents[child] = plain_frame(stamped.header.frame_id)
        if is_static:
            self._static[child] = pose
            return
        samples = self._samples.setdefault(child, [])
        if samples and stamp < samples[0][0] - _HISTORY_NS:
            samples.clear()  # The clock was set back.
        insort(samples, (stamp, pose), key=_stamp)
        # One older sample stays, to interpolate from.
        old = bisect_left(samples, samples[-1][0] - _HISTORY_NS, key=_stamp)
        del samples[: max(old - 1, 0)]

    def forget(self, child: str) -> None:
        for links in (self._parents, self._static, self._samples):
            links.pop(child, None)

    def is_fixed(self, child: str) -> bool:
        return child in self._static

    def has_samples(self, child: str) -> bool:
        return child in self._samples

    def chain(self, frame: str) -> list[str]:
        """The frame and its ancestors."""
        chain = [frame]
        while (parent := self._parents.get(chain[-1])) is not None:
            if parent in chain:
                raise ValueError(f"TF has a loop: {' -> '.join([*chain, parent])}")
            chain.append(parent)
        return chain

    def lookup(self, target: str, source: str, stamp: int) -> Pose:
        """Gives target_from_source."""
        down, up = self._branches(target, source)
        return compose(inverse(self._along(down, stamp)), self._along(up, stamp))

    def covered(self, target: str, source: str) -> tuple[float, float]:
        """The first and last stamp for which lookup need not extrapolate."""
        down, up = self._branches(target, source)
        moving = [self._samples[child] for child in down + up if child not in self._static]
        return (
            max((samples[0][0] for samples in moving), default=-math.inf),
            min((samples[-1][0] for samples in moving), default=math.inf),
        )

    def _branches(self, target: str, source: str) -> tuple[list[str], list[str]]:
        """From each of the two to just below the nearest frame that both hang from."""
        up, down = self.chain(source), self.chain(target)
        joint = next((each for each in up if each in down), None)
        if joint is None:
            raise NotJoinedError(f"TF does not join {' -> '.join(up)} to {target!r}")
        return down[: down.index(joint)], up[: up.index(joint)]

    def _along(self, children: list[str], stamp: int) -> Pose:
        pose = Pose()
        for child in children:
            pose = compose(self._parent_from(child, stamp), pose)
        return pose

    def _parent_from(self, child: str, stamp: int) -> Pose:
        if child in self._static:
            return self._static[child]
        samples = self._samples[child]
        if (gap := max(samples[0][0] - stamp, stamp - samples[-1][0])) > _EXTRAPOLATION_NS:
            raise ValueError(
                f"its stamp is {gap / 1e9:.3f} s outside the TF from {child} to "
                f"{self._parents[child]}, expected at most {_EXTRAPOLATION_NS / 1e9} s"
            )
        after = min(max(bisect_left(samples, stamp, key=_stamp), 1), len(samples) - 1)
        (start, first), (end, second) = samples[max(after - 1, 0)], samples[after]
        return first if start == end else _between(first, second, (stamp - start) / (end - start))
