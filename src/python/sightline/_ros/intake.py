"""Makes frames of the clouds and transforms as they arrive."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sightline._pose import Pose
from sightline._replay.point_cloud2 import Records, records_of, stamp_ns
from sightline._replay.rig import Rig
from sightline._replay.tf_tree import TfTree, plain_frame
from sightline._ros import NodeOptions
from sightline._ros.health import BAD, FAILED, RECEIVED, Health
from sightline._scans import Scan, Twist
from sightline._stamp_matcher import DEFAULT_TOLERANCE_NS, Match, StampMatcher

#: A stamp that is this far before the last of its topic or transform means that time began anew.
_SET_BACK_NS = 5 * 10**8


class Cloud(NamedTuple):
    records: Records
    stamp_ns: int
    frame_id: str
    arrival_ns: int


@dataclass(frozen=True)
class Frame:
    scans: dict[str, Scan]
    #: The frame_id of each scan.
    sensor_frames: dict[str, str]
    stamp_ns: int
    #: Of its first cloud.
    arrival_ns: int
    rig_frame: str
    #: Empty if there is no pose.
    world_frame: str
    pose: Pose | None
    twist: Twist | None
    #: How often time has begun anew.
    epoch: int


class Intake:
    """`now_ns` is always by a steady clock. The frames themselves go only by their stamps."""

    def __init__(
        self, mounts: Mapping[str, Pose | None], options: NodeOptions, health: Health
    ) -> None:
        #: Whether a frame without a pose fails, and whether it does once TF moves the rig.
        self.needs_pose = self.tracks = False
        self._mounts, self._options, self._health = mounts, options, health
        self._wait_ns = round(options.wait * 1e9)
        self._tree = TfTree()
        self._last_moves: dict[str, int] = {}
        self._last_clouds: dict[str, int] = {}
        self._epoch = 0
        self._matcher = self._new_matcher()
        #: For TF to reach their stamps, each with the time at which it stops waiting.
        self._waiting: deque[tuple[Match[Cloud], int]] = deque()

    def add_transforms(self, message: Any, is_static: bool) -> None:
        for each in message.transforms:
            if not is_static:
                child, stamp = plain_frame(each.child_frame_id), stamp_ns(each.header)
                if stamp < self._last_moves.get(child, stamp) - _SET_BACK_NS:
                    self._tree.forget(child)
                self._last_moves[child] = stamp
            self._tree.add(each, is_static)

    def add_cloud(self, sensor: str, message: Any, now_ns: int) -> None:
        self._health.count(RECEIVED)
        try:
            records = records_of(message)
        except (ValueError, MemoryError) as error:
            self._health.count(BAD, f"{sensor}: {error}" if sensor else error)
            return
        stamp = stamp_ns(message.header)
        if stamp < self._last_clouds.get(sensor, stamp) - _SET_BACK_NS:
            self._begin_anew(stamp)
        self._last_clouds[sensor] = stamp
        cloud = Cloud(records, stamp, plain_frame(message.header.frame_id), now_ns)
        self._matcher.add(sensor, stamp, cloud, now_ns)

    def take(self, now_ns: int) -> list[Frame]:
        """Those that are ready, oldest first."""
        for match in self._matcher.take(now_ns):
            self._waiting.append((match, now_ns + self._wait_ns))
            for sensor in match.missing:
                self._health.count(f"missing scans of {sensor}", "frames go on without it")
        for sensor, _, cause in self._matcher.take_unused():
            problem = "they come after their frames" if cause == "late" else None
            self._health.count(f"{cause} scans of {sensor}", problem)
        frames = []
        while self._waiting:
            match, deadline = self._waiting[0]
            may_wait = now_ns < deadline
            try:
                if (frame := self._frame_of(match, may_wait)) is None:
                    break
                frames.append(frame)
            except ValueError as error:
                if may_wait:
                    break
                self._health.count(FAILED, error)
            self._waiting.popleft()
        return frames

    def _new_matcher(self) -> StampMatcher[Cloud]:
        tolerance_ns = round(self._options.match_within * 1e9) or DEFAULT_TOLERANCE_NS
        return StampMatcher(
            list(self._mounts), wait_ns=self._wait_ns, tolerance_ns=tolerance_ns, is_live=True
        )

    def _begin_anew(self, stamp: int) -> None:
        self._health.count("jumps back in time")
        self._epoch += 1
        for _ in [*self._waiting, *self._matcher.take(None)]:
            self._health.count_stale()
        self._waiting.clear()
        self._matcher = self._new_matcher()
        self._last_clouds.clear()
        for child, last in list(self._last_moves.items()):
            if stamp < last - _SET_BACK_NS:
                self._tree.forget(child)
                del self._last_moves[child]

    def _frame_of(self, match: Match[Cloud], may_wait: bool) -> Frame | None:
        """None if it is better to wait for TF."""
        clouds, stamp = match.scans, match.stamp_ns
        # A new one each time, since the tree is still growing when the first clouds come.
        rig = Rig(self._tree, self._mounts, self._options.rig_frame, self._options.world_frame)
        sensor_frames = {name: cloud.frame_id for name, cloud in clouds.items()}
        stamps = {name: cloud.stamp_ns for name, cloud in clouds.items()}
        mounts = rig.locate(sensor_frames, stamps)
        is_smeared = any(each.records.time or each.stamp_ns != stamp for each in clouds.values())
        has_world, pose, twist = bool(self._options.world_frame), None, None
        try:
            _, known_until = rig.covered()
            has_world = True
            if may_wait and known_until < stamp and (self.needs_pose or self.tracks or is_smeared):
                return None
            pose = rig.pose(stamp)
            if is_smeared:
                # If stamps mark the scans' ends, TF ends there too, and this is the motion before.
                _, twist = rig.motion(stamp, max(stamps.values()))
        except ValueError as error:
            if self.needs_pose or (self.tracks and has_world):
                raise
            if self.tracks:
                self._health.count("frames without a pose", "tracks are relative to the sensor")
            elif is_smeared and has_world:
                self._health.count("frames without a pose", error)
        scans = {
            name: Scan(
                cloud.records.structured(),
                stamp_ns=cloud.stamp_ns,
                rig_from_sensor=mounts.get(name),
            )
            for name, cloud in clouds.items()
        }
        arrival = min(cloud.arrival_ns for cloud in clouds.values())
        world = "" if pose is None else rig.world_frame
        return Frame(
            scans, sensor_frames, stamp, arrival, rig.frame_id, world, pose, twist, self._epoch
        )
