"""Where a vehicle's sensors publish, where they are, and how they move. It needs no bag library."""

from collections.abc import Mapping, Sequence

from sightline._pose import Pose
from sightline._replay.tf_tree import NotJoinedError, TfTree, plain_frame
from sightline._scans import Twist
from sightline.convert import compose, inverse

#: The name of a rig's frame that only the config's mounts define.
UNNAMED_RIG = "rig"
#: How long a scan is taken to last.
_SCAN_NS = 10**8


def _has_name(frame: str, *names: str) -> bool:
    return frame.split("/")[-1] in names


def topics_of_sensors(stated: Mapping[str, str], cloud_topics: Sequence[str]) -> dict[str, str]:
    """A sensor without a topic gets the only one left that has its name between slashes."""
    taken = {topic.strip("/") for topic in stated.values()}
    topics = dict(stated)
    for name in (name for name, topic in stated.items() if not topic):
        free = sorted({topic for topic in cloud_topics if topic.strip("/") not in taken})
        fitting = [topic for topic in free if len(stated) == 1 or name in topic.split("/")]
        if len(fitting) != 1:
            raise ValueError(
                f"the topic of the sensor {name} is not clear; give --topic {name}=TOPIC"
            )
        topics[name] = fitting[0]
        taken.add(fitting[0].strip("/"))
    return topics


class Rig:
    """The frame that the sensors are mounted in. A lone sensor named "" is its own rig.

    `stated_mounts` has the config's rig_from_sensor for each sensor, or None to leave it to TF.
    What TF cannot answer raises ValueError.
    """

    def __init__(
        self,
        tree: TfTree,
        stated_mounts: Mapping[str, Pose | None],
        rig_frame: str = "",
        world_frame: str = "",
    ) -> None:
        self._tree, self._stated = tree, stated_mounts
        #: The rig's is known after the first locate(), and the world's after the first pose().
        self.frame_id, self.world_frame = plain_frame(rig_frame), plain_frame(world_frame)
        #: A frame of TF that moves with the rig, and the rig's place in it if they differ.
        self._anchor = self.frame_id
        self._anchor_from_rig: Pose | None = None

    def locate(
        self, frame_ids: Mapping[str, str], stamps: Mapping[str, int] | int
    ) -> dict[str, Pose]:
        """Takes each cloud's frame_id and stamp, or one for all. Gives the mounts from TF."""
        frames = {name: plain_frame(frame_id) for name, frame_id in frame_ids.items()}
        if "" in frames:
            self.frame_id = self._anchor = frames[""]
            return {}
        if not self.frame_id:
            self._choose_frame(*next(iter(frames.items())))
        mounts = {}
        for name in (name for name in frames if self._stated[name] is None):
            stamp = stamps if isinstance(stamps, int) else stamps[name]
            try:
                mounts[name] = self._tree.lookup(self._anchor, frames[name], stamp)
            except NotJoinedError as error:
                raise ValueError(
                    f"{error}; set sensors.{name}.model_from_sensor, or choose another --rig-frame"
                ) from None
        return mounts

    def pose(self, stamp: int) -> Pose:
        """The rig's, in the world's frame."""
        world = self._world()
        try:
            pose = self._tree.lookup(world, self._anchor, stamp)
        except NotJoinedError as error:
            raise ValueError(f"{error}; choose another --world-frame") from None
        self.world_frame = world
        return compose(pose, self._anchor_from_rig) if self._anchor_from_rig else pose

    def covered(self) -> tuple[float, float]:
        """The first and last stamp for which pose() need not extrapolate."""
        return self._tree.covered(self._world(), self._anchor)

    def motion(self, stamp: int, newest: int) -> tuple[Twist, Twist]:
        """During scans from `stamp` to `newest`, if stamps mark their ends, and if their starts."""
        return self.twist(stamp - _SCAN_NS, newest), self.twist(stamp, newest + _SCAN_NS)

    def twist(self, start: int, end: int) -> Twist:
        """The mean between two stamps. Where TF ends, it is that of the nearest such stretch."""
        self.pose((start + end) // 2)  # Fails if TF is not even near.
        first, last = self.covered()
        if first < last:
            length = end - start
            start = int(max(min(start, last - length), first))
            end = int(min(start + length, last))
        return Twist.between(self.pose(start), self.pose(end), (end - start) / 1e9)

    def _choose_frame(self, sensor: str, frame: str) -> None:
        stated = self._stated[sensor]
        if stated is not None and None not in self._stated.values():
            self.frame_id, self._anchor, self._anchor_from_rig = UNNAMED_RIG, frame, inverse(stated)
            return
        chain = self._tree.chain(frame)
        top = 0
        while self._tree.is_fixed(chain[top]) and not _has_name(chain[top + 1], "odom", "map"):
            top += 1
        bases = (each for each in chain if _has_name(each, "base_link"))
        self.frame_id = self._anchor = next(bases, chain[top])

    def _world(self) -> str:
        """By ROS's convention odom is continuous, where map may jump."""
        if self.world_frame:
            return self.world_frame
        chain = self._tree.chain(self._anchor)
        if not any(map(self._tree.has_samples, chain)):
            raise ValueError(
                f"nothing on /tf moves {' -> '.join(chain)}; for a sensor that stands still, give "
                "its frame as --world-frame"
            )
        return next((frame for frame in chain if _has_name(frame, "odom")), chain[-1])
