"""Bags for the replay tests, and the command itself."""

import numpy as np
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

import _sightline_command

CLOUD, TF = "sensor_msgs/msg/PointCloud2", "tf2_msgs/msg/TFMessage"
START = 1_700_000_000_123_456_789
PERIOD = 100_000_000
XYZI = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4"), ("intensity", "f4")])
KINDS = ["ros1.bag", "sqlite", "mcap", "bare.db3", "bare.mcap", "ros1.mcap", "unindexed.mcap"]


def command(*words):
    return _sightline_command.run(list(map(str, words)))


def replay(*words):
    return command("replay", *words)


def files_in(folder):
    """All but the record, which holds the files' times."""
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != ".sightline-run")
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


class Recording:
    """Collects messages, and saves them in the storage that the path's name tells."""

    def __init__(self, path, **mcap_options):
        self.path, self.messages, self.mcap_options = path, [], mcap_options
        self.is_ros1 = path.name.startswith("ros1")
        self.store = get_typestore(Stores.ROS1_NOETIC if self.is_ros1 else Stores.ROS2_HUMBLE)
        if self.is_ros1:
            self.store.register(
                get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF)
            )

    def make(self, name, *values):
        return self.store.types[name.replace("/", "/msg/")](*values)

    def header(self, stamp, frame):
        time = self.make("builtin_interfaces/Time", *divmod(stamp, 10**9))
        return self.make("std_msgs/Header", *[0] * self.is_ros1, time, frame)

    def add(self, topic, stamp, message):
        serialize = self.store.serialize_ros1 if self.is_ros1 else self.store.serialize_cdr
        kind = message.__msgtype__
        self.messages.append((stamp + 1000, topic, kind, bytes(serialize(message, kind))))
        return self

    def cloud(
        self,
        xyz,
        stamp=START,
        *,
        topic="/points",
        frame="lidar",
        dtype=XYZI,
        rows=1,
        padding=0,
        cut=0,
        delay=0,
        **others,
    ):
        records = np.zeros(len(xyz), dtype)
        for name, values in [*zip("xyz", xyz.T, strict=True), *others.items()]:
            records[name] = values
        data = np.pad(
            records.view("u1").reshape(rows, -1), [(0, 0), (0, padding)], constant_values=255
        )
        codes = ["", "i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"]
        fields = [
            self.make("sensor_msgs/PointField", name, offset, codes.index(kind.str[1:]), 1)
            for name, (kind, offset) in dtype.fields.items()
        ]
        shape = rows, len(xyz) // rows
        layout = fields, dtype["x"].byteorder == ">", dtype.itemsize, data.shape[1]
        header = self.header(stamp, frame)
        cloud = self.make(
            "sensor_msgs/PointCloud2", header, *shape, *layout, data.ravel()[cut:], True
        )
        return self.add(topic, stamp + delay, cloud)

    def transform(self, topic, stamp, parent, child, shift, yaw=0):
        turn = self.make("geometry_msgs/Quaternion", 0, 0, np.sin(yaw / 2), np.cos(yaw / 2))
        move = self.make(
            "geometry_msgs/Transform", self.make("geometry_msgs/Vector3", *shift), turn
        )
        stamped = self.make(
            "geometry_msgs/TransformStamped", self.header(stamp, parent), child, move
        )
        return self.add(topic, stamp, self.make("tf2_msgs/TFMessage", [stamped]))

    def save(self):
        self.messages.sort(key=lambda message: message[0])
        topics = {topic: kind for _, topic, kind, _ in self.messages}
        (self._save_mcap if self.path.suffix == ".mcap" else self._save_bag)(topics)
        return self.path

    def _save_bag(self, topics):
        folder = self.path.with_suffix("")
        storage = rosbag2.StoragePlugin["MCAP" if "mcap" in folder.name else "SQLITE3"]
        if self.is_ros1:
            writer = rosbag1.Writer(self.path)
        else:
            writer = rosbag2.Writer(folder, version=8, storage_plugin=storage)
        with writer:
            links = {
                t: writer.add_connection(t, kind, typestore=self.store)
                for t, kind in topics.items()
            }
            for time, topic, _, data in self.messages:
                writer.write(links[topic], time, data)
        if self.path.suffix == ".db3":
            (folder / self.path.name).rename(self.path)

    def _save_mcap(self, topics):
        encoding, language = ("ros1", "ros1") if self.is_ros1 else ("cdr", "ros2")
        indexed = "unindexed" not in self.path.name
        with self.path.open("wb") as file:
            options = {"use_chunking": indexed, "use_statistics": indexed} | self.mcap_options
            writer = McapWriter(file, **options)
            writer.start(language)
            channels = {}
            for topic, kind in topics.items():
                name = kind.replace("/msg/", "/") if self.is_ros1 else kind
                schema = writer.register_schema(name, f"{language}msg", b"")
                channels[topic] = writer.register_channel(topic, encoding, schema)
            for time, topic, _, data in self.messages:
                writer.add_message(channels[topic], time, data, time)
            writer.finish()


def drive(path, street, frames=3):
    """The street, half a metre further back in each frame."""
    recording = Recording(path)
    for frame in range(frames):
        recording.cloud(street - np.float32([frame % 8 / 2, 0, 0]), START + frame * PERIOD)
    return recording
