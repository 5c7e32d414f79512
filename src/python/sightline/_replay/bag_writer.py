"""A ROS 2 bag of clouds with their boxes, for RViz and Foxglove."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import get_types_from_msg
from rosbags.typesys.store import Typestore

from sightline._pose import Pose
from sightline._replay.bags import POINT_CLOUD, BagError, ros2_types
from sightline._replay.box_messages import BoxMessages, ScoredBox
from sightline._replay.point_cloud2 import stamp_ns
from sightline._replay.storages import Message

_DETECTIONS = "vision_msgs/msg/Detection3DArray"
_MARKERS = "visualization_msgs/msg/MarkerArray"
#: The fields of vision_msgs 4, as in Humble and later.
_VISION_MSGS = {
    "Detection3DArray": ["std_msgs/Header header", "Detection3D[] detections"],
    "Detection3D": [
        "std_msgs/Header header",
        "ObjectHypothesisWithPose[] results",
        "BoundingBox3D bbox",
        "string id",
    ],
    "ObjectHypothesisWithPose": [
        "ObjectHypothesis hypothesis",
        "geometry_msgs/PoseWithCovariance pose",
    ],
    "ObjectHypothesis": ["string class_id", "float64 score"],
    "BoundingBox3D": ["geometry_msgs/Pose center", "geometry_msgs/Vector3 size"],
}


@cache
def _types() -> Typestore:
    types = ros2_types()
    for name, fields in _VISION_MSGS.items():
        types.register(get_types_from_msg("\n".join(fields), f"vision_msgs/msg/{name}"))
    return types


def _make(name: str, *values: Any, **fields: Any) -> Any:
    return _types().types[name.replace("/", "/msg/")](*values, **fields)


def _marker_defaults(header: Any) -> dict[str, Any]:
    no_bytes = np.zeros(0, np.uint8)
    origin, unturned = _make("geometry_msgs/Point", 0, 0, 0), (0, 0, 0, 1)
    return {
        "ns": "",
        "id": 0,
        "type": 0,
        "action": 0,
        "pose": _make("geometry_msgs/Pose", origin, _make("geometry_msgs/Quaternion", *unturned)),
        "scale": _make("geometry_msgs/Vector3", 0, 0, 0),
        "color": _make("std_msgs/ColorRGBA", 0, 0, 0, 0),
        "lifetime": _make("builtin_interfaces/Duration", 0, 0),
        "frame_locked": False,
        "points": [],
        "colors": [],
        "texture_resource": "",
        "texture": _make("sensor_msgs/CompressedImage", header, "", no_bytes),
        "uv_coordinates": [],
        "text": "",
        "mesh_resource": "",
        "mesh_file": _make("visualization_msgs/MeshFile", "", no_bytes),
        "mesh_use_embedded_materials": False,
    }


def _make_with_defaults(name: str, /, **fields: Any) -> Any:
    """The classes of rosbags have none."""
    if name == "visualization_msgs/Marker":
        fields = _marker_defaults(fields["header"]) | fields
    elif name == "geometry_msgs/PoseWithCovariance":
        fields["covariance"] = np.zeros(36)
    return _make(name, **fields)


def merged_cloud(xyzi: bytes, stamp: int, frame_id: str) -> Any:
    """A PointCloud2 of float32 x, y, z and intensity."""
    names = ("x", "y", "z", "intensity")
    header = _make(
        "std_msgs/Header", _make("builtin_interfaces/Time", *divmod(stamp, 10**9)), frame_id
    )
    return _make(
        "sensor_msgs/PointCloud2",
        header=header,
        height=1,
        width=len(xyzi) // 16,
        fields=[
            _make("sensor_msgs/PointField", name, 4 * at, 7, 1) for at, name in enumerate(names)
        ],
        is_bigendian=False,
        point_step=16,
        row_step=len(xyzi),
        data=np.frombuffer(xyzi, np.uint8),
        is_dense=True,
    )


class BagWriter:
    def __init__(
        self, writer: Writer, topic: str, classes: list[str], sensor_from_model: Pose
    ) -> None:
        self._writer = writer
        self._messages = BoxMessages(_make_with_defaults, classes, sensor_from_model)
        topics = {
            POINT_CLOUD: "/" + topic.lstrip("/"),
            _DETECTIONS: "/sightline/detections",
            _MARKERS: "/sightline/markers",
        }
        self._connections = {
            kind: writer.add_connection(name, kind, typestore=_types())
            for kind, name in topics.items()
        }

    def add(self, message: Message, cloud: Any, boxes: list[ScoredBox]) -> None:
        """`cloud` is the message, decoded. The boxes are moved into its frame."""
        # ROS 2 refuses the leading slash that ROS 1 allowed.
        header = self._messages.header(stamp_ns(cloud.header), cloud.header.frame_id.lstrip("/"))
        cloud.header = header
        for kind, content in (
            (POINT_CLOUD, cloud),
            (_DETECTIONS, self._messages.detections(header, boxes)),
            (_MARKERS, self._messages.markers(header, boxes)),
        ):
            try:
                data = _types().serialize_cdr(content, kind)
                self._writer.write(self._connections[kind], message.log_time_ns, data)
            except Exception as error:  # Those of the storages share no other base.
                raise BagError(f"cannot write its bag of boxes: {error}") from None


@contextmanager
def write_bag(
    folder: Path, storage: str, topic: str, classes: list[str], sensor_from_model: Pose
) -> Iterator[BagWriter]:
    """Version 8 is the last whose metadata Humble reads."""
    with Writer(folder, version=8, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        yield BagWriter(writer, topic, classes, sensor_from_model)
