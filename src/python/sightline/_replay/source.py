"""A bag as a source of frames: the FrameSource of sightline/io/frame_source.hpp."""

import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from sightline._pose import Pose, PoseLists, as_pose
from sightline._replay.bag_writer import BagWriter, merged_cloud, write_bag
from sightline._replay.bags import Bag, BagError, decode, open_bag
from sightline._replay.box_messages import ScoredBox
from sightline._replay.point_cloud2 import Records, records_of, stamp_ns
from sightline._replay.rig import Rig
from sightline._replay.storages import Message
from sightline._replay.transforms import Transforms, has_motion
from sightline._stamp_matcher import DEFAULT_TOLERANCE_NS, StampMatcher

#: How much later than a frame's first scan the others may be recorded.
_WAIT_NS = 10**9
_MERGED_TOPIC = "/sightline/points"


class Request(NamedTuple):
    """The SourceRequest."""

    path: Path
    #: Each one's name, topic and stated mount, and whether its points' times are used.
    sensors: list[tuple[bytes, bytes, PoseLists | None, bool]]
    rig_frame: bytes
    world_frame: bytes
    match_within: float
    #: The setting that needs poses, with its value for doing without. Empty if none does.
    without_poses: str
    uses_poses: bool
    written_storage: str
    written_bag: Path
    classes: list[str]
    sensor_from_model: PoseLists


class _Cloud(NamedTuple):
    message: Message
    content: Any
    records: Records


@dataclass
class SourceFrame:
    log_time_ns: int
    stamp_ns: int | None = None
    frame_id: bytes = b""
    #: Each one's sensor, stamp, records and mount from TF.
    scans: list[tuple[bytes, int, Records, PoseLists | None]] = field(default_factory=list)
    #: Why this frame fails, if it does. The fields below are then not read.
    error: Exception | None = None
    pose: PoseLists | None = None
    world_frame: bytes = b""
    #: The linear and angular velocity before the stamp, and after it. Or why they are not known.
    motion: list[tuple[object, object]] = field(default_factory=list)
    no_motion: Exception | None = None


class BagSource:
    """What a method raises ends the bag."""

    def __init__(self, *request: Any) -> None:
        self._request = asked = Request(*request)
        self._writer: BagWriter | None = None
        self._unused: list[tuple[bytes, int, bool, Exception | None]] = []
        self._last: tuple[SourceFrame, _Cloud]
        stated, mounts = {}, {}
        self._timed: set[str] = set()
        for raw_name, raw_topic, mount, uses_times in asked.sensors:
            name = os.fsdecode(raw_name)
            stated[name], mounts[name] = os.fsdecode(raw_topic), Pose(*mount) if mount else None
            if uses_times:
                self._timed.add(name)
        with ExitStack() as stack:
            bag = stack.enter_context(open_bag(asked.path))
            self._topics = bag.cloud_topics(stated)
            names = [topic.name for topic in self._topics.values()]
            if len(set(names)) < len(names):
                raise BagError(f"two sensors have the topic {max(names, key=names.count)}")
            self.size = max(topic.messages for topic in self._topics.values())
            self._moves = bool(asked.world_frame) or has_motion(bag.topics)
            self._gives_poses = bool(asked.without_poses) or (asked.uses_poses and self._moves)
            if asked.without_poses and not self._moves:
                raise BagError(
                    f"{asked.without_poses.partition('=')[0]} needs the sensor's poses, and the "
                    "bag has no /tf; for a sensor that stands still, give its frame as "
                    f"--world-frame, or --set {asked.without_poses}"
                )
            self._transforms = Transforms(self._read_apart, bag.topics, names[0])
            self._rig = Rig(
                self._transforms, mounts, *map(os.fsdecode, (asked.rig_frame, asked.world_frame))
            )
            if asked.written_storage:
                topic = names[0] if "" in stated else _MERGED_TOPIC
                back = Pose(*asked.sensor_from_model)
                self._writer = stack.enter_context(
                    write_bag(asked.written_bag, asked.written_storage, topic, asked.classes, back)
                )
            messages = self._messages(bag)
            stack.callback(messages.close)
            self._frames = (self._lone_frames if "" in stated else self._matched_frames)(messages)
            self._stack = stack.pop_all()

    def next(self) -> SourceFrame | None:
        frame = next(self._frames, None)
        if frame is None:
            self.close()
        return frame

    def take_unused(self) -> list[tuple[bytes, int, bool, Exception | None]]:
        """Each one's sensor and stamp, whether it was late, and any damage."""
        unused, self._unused = self._unused, []
        return unused

    def write(self, boxes: list[ScoredBox], merged: bytes) -> None:
        if self._writer:
            frame, (message, cloud, _) = self._last
            if "" not in self._topics:
                cloud = merged_cloud(merged, frame.stamp_ns or 0, self._rig.frame_id)
            self._writer.add(message, cloud, boxes)

    def close(self) -> None:
        self._stack.close()

    @cached_property
    def _second_reader(self) -> Bag:
        """For TF, which many bags never need."""
        return self._stack.enter_context(open_bag(self._request.path))

    def _read_apart(self, topics: list[str]) -> Iterator[Message]:
        if topics:
            yield from self._second_reader.messages(topics)

    def _messages(self, bag: Bag) -> Generator[Message, None, None]:
        listed, count = sum(topic.messages for topic in self._topics.values()), 0
        for message in bag.messages([each.name for each in self._topics.values() if each.messages]):
            count += 1
            yield message
        if count < listed:
            raise BagError(f"it lists {listed} clouds, but holds only {count}")

    def _lone_frames(self, messages: Iterator[Message]) -> Iterator[SourceFrame]:
        for message in messages:
            frame = SourceFrame(message.log_time_ns)
            try:
                cloud = decode(message, self._topics[""].type)
                frame.stamp_ns = stamp = stamp_ns(cloud.header)
                frame.frame_id = cloud.header.frame_id.encode()
                self._fill(frame, stamp, {"": _Cloud(message, cloud, records_of(cloud))})
            except (ValueError, MemoryError) as error:
                frame.error = error
            yield frame

    def _matched_frames(self, messages: Iterator[Message]) -> Iterator[SourceFrame]:
        tolerance_ns = round(self._request.match_within * 1e9) or DEFAULT_TOLERANCE_NS
        matcher: StampMatcher[_Cloud] = StampMatcher(
            list(self._topics), wait_ns=_WAIT_NS + tolerance_ns, tolerance_ns=tolerance_ns
        )
        sensors = {topic.name: sensor for sensor, topic in self._topics.items()}
        for message in messages:
            sensor = sensors[message.topic]
            yield from self._due_frames(matcher, message.log_time_ns)
            try:
                cloud = decode(message, self._topics[sensor].type)
                scan = _Cloud(message, cloud, records_of(cloud))
            except (ValueError, MemoryError) as error:
                self._unused.append((os.fsencode(sensor), message.log_time_ns, False, error))
            else:
                matcher.add(sensor, stamp_ns(cloud.header), scan, message.log_time_ns)
        yield from self._due_frames(matcher, None)

    def _due_frames(
        self, matcher: StampMatcher[_Cloud], now_ns: int | None
    ) -> Iterator[SourceFrame]:
        for match in matcher.take(now_ns):
            recorded = max(cloud.message.log_time_ns for cloud in match.scans.values())
            frame = SourceFrame(recorded, match.stamp_ns)
            try:
                self._fill(frame, match.stamp_ns, match.scans)
            except (ValueError, MemoryError) as error:
                frame.error = error
            frame.frame_id = os.fsencode(self._rig.frame_id)
            yield frame
        for sensor, stamp, cause in matcher.take_unused():
            self._unused.append((os.fsencode(sensor), stamp, cause == "late", None))

    def _fill(self, frame: SourceFrame, stamp: int, clouds: dict[str, _Cloud]) -> None:
        self._last = frame, max(clouds.values(), key=lambda cloud: cloud.message.log_time_ns)
        stamps = {name: stamp_ns(cloud.content.header) for name, cloud in clouds.items()}
        mounts: dict[str, Pose] = {}
        try:
            if self._gives_poses or "" not in clouds:
                self._transforms.catch_up(frame.log_time_ns)
            ids = {name: cloud.content.header.frame_id for name, cloud in clouds.items()}
            mounts = self._rig.locate(ids, stamps)
        finally:
            for name, cloud in clouds.items():
                mount = as_pose(mounts[name], "mount") if name in mounts else None
                frame.scans.append((os.fsencode(name), stamps[name], cloud.records, mount))
        if self._gives_poses:
            frame.pose = self._pose(stamp)
            frame.world_frame = os.fsencode(self._rig.world_frame)
        has_times = any(clouds[name].records.time for name in self._timed.intersection(clouds))
        if has_times or set(stamps.values()) != {stamp}:
            self._add_motion(frame, stamp, max(stamps.values()))

    def _pose(self, stamp: int) -> PoseLists:
        try:
            return as_pose(self._rig.pose(stamp), "pose")
        except ValueError as error:
            if not self._request.without_poses:
                raise
            raise ValueError(f"{error}, or --set {self._request.without_poses}") from None

    def _add_motion(self, frame: SourceFrame, stamp: int, newest: int) -> None:
        """Without it the frame goes on, as that of a sensor which stands still."""
        try:
            if not self._moves:
                raise ValueError("it has no /tf")
            self._transforms.catch_up(frame.log_time_ns)
            frame.motion = [(each.linear, each.angular) for each in self._rig.motion(stamp, newest)]
        except ValueError as error:
            frame.no_motion = error
