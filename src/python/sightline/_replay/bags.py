"""A bag's topics, and its messages decoded."""

from collections import Counter
from collections.abc import Collection, Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from sightline._replay.livox import as_point_cloud2
from sightline._replay.rig import topics_of_sensors
from sightline._replay.storages import Message, Reader, Topic, open_storages

POINT_CLOUD = "sensor_msgs/msg/PointCloud2"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
#: By the package of each of Livox's drivers.
LIVOX_CLOUDS = [
    f"{package}/msg/CustomMsg"
    for package in (
        "livox_ros_driver",
        "livox_ros_driver2",
        "livox_interfaces",
        "livox_interfaces2",
    )
]
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class BagError(Exception):
    """The bag cannot be replayed, or no further."""


def decode(message: Message, type_name: str) -> Any:
    """Its arrays are views of the message's data."""
    if message.encoding == "cdr" and message.data[:4] == _ZSTD_MAGIC:
        raise BagError(
            "its messages are compressed one by one, which only the bag's metadata.yaml "
            "tells; give the bag's folder"
        )
    try:
        if message.encoding in ("ros1", "cdr") and type_name in LIVOX_CLOUDS:
            return as_point_cloud2(message, ros2_types())
        if message.encoding == "ros1":
            return _ros1_types().deserialize_ros1(message.data, type_name)
        if message.encoding == "cdr":
            return ros2_types().deserialize_cdr(memoryview(message.data), type_name)
    except Exception as error:  # Those of rosbags, struct and NumPy share no other base.
        raise ValueError(f"a message on {message.topic} is no valid {type_name}: {error}") from None
    raise ValueError(f"{message.topic} is encoded as {message.encoding!r}, expected ros1 or cdr")


@dataclass(frozen=True)
class Bag:
    topics: list[Topic]
    read: Reader

    def messages(self, topics: Collection[str]) -> Generator[Message, None, None]:
        """In the order of recording. Only one such stream may be in use at a time."""
        if topics:
            with _reading():
                yield from self.read(topics)

    def cloud_topics(self, stated: Mapping[str, str]) -> dict[str, Topic]:
        """For each sensor, the topic that is stated or clear. A lone sensor may be named "".

        One that the bag lacks has no messages, unless it may be a misspelling of another.
        """
        clouds = [topic for topic in self.topics if topic.type in (POINT_CLOUD, *LIVOX_CLOUDS)]
        heard = [topic for topic in clouds if topic.messages]
        if not heard:
            raise BagError(f"it has no PointCloud2 messages; its topics are:{_listed(self.topics)}")
        if len(stated) == 1:
            return {name: _only_topic(heard, wanted) for name, wanted in stated.items()}
        try:
            names = topics_of_sensors(stated, [topic.name for topic in clouds])
        except ValueError as error:
            raise BagError(f"{error}:{_listed(clouds)}") from None
        wanted = {name.strip("/") for name in names.values()}
        may_be_misspelt = any(topic.name.strip("/") not in wanted for topic in heard)
        return {
            sensor: _only_topic(clouds, name)
            if may_be_misspelt or _named(clouds, name)
            else Topic(name, POINT_CLOUD, 0)
            for sensor, name in names.items()
        }


def _named(topics: list[Topic], name: str) -> list[Topic]:
    return [topic for topic in topics if topic.name.strip("/") == name.strip("/")]


def _only_topic(clouds: list[Topic], wanted: str) -> Topic:
    """The one of that name, or else the only one. Livox's own type comes second."""
    chosen = _named(clouds, wanted) if wanted else clouds
    chosen = [topic for topic in chosen if topic.type == POINT_CLOUD] or chosen
    if not chosen:
        raise BagError(f"it has no clouds on {wanted}; choose one with --topic:{_listed(clouds)}")
    if len(chosen) > 1:
        raise BagError(
            "it has several topics with clouds; choose one with --topic, or merge some by "
            f"repeating it:{_listed(clouds)}"
        )
    return chosen[0]


@cache
def ros2_types() -> Typestore:
    """The messages used here have one layout from Humble on."""
    return get_typestore(Stores.ROS2_HUMBLE)


@cache
def _ros1_types() -> Typestore:
    types = get_typestore(Stores.ROS1_NOETIC)
    types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TRANSFORMS))
    return types


def _listed(topics: list[Topic]) -> str:
    lines = [f"\n  {topic.name}  {topic.type}  ({topic.messages} recorded)" for topic in topics]
    return "".join(lines) or " none"


def _topics(counts: list[Topic]) -> list[Topic]:
    """A topic may have a connection for each publisher. Types are spelt as in ROS 2."""
    total: Counter[tuple[str, str]] = Counter()
    for name, type_name, count in counts:
        if type_name.count("/") == 1:
            type_name = type_name.replace("/", "/msg/")
        total[name, TRANSFORMS if type_name == "tf/msg/tfMessage" else type_name] += count
    return sorted(Topic(*key, count) for key, count in total.items())


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BagError(f"cannot read: {error}") from None
    except Exception as error:  # The readers and their decompressors share no other base.
        raise BagError(
            f"it is damaged, cut short or not a bag ({type(error).__name__}: {error}); `mcap "
            "recover`, `ros2 bag reindex` or `rosbag reindex` may mend it"
        ) from None


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    with ExitStack() as stack:
        with _reading():
            topics, read = open_storages(path, stack)
        yield Bag(_topics(topics), read)
