"""A ROS 2 bag of clouds with their boxes, for RViz and Foxglove."""

import colorsys
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import get_types_from_msg
from rosbags.typesys.store import Typestore

from sightline._pose import Pose
from sightline._replay.bags import POINT_CLOUD, BagError, ros2_types
from sightline._replay.point_cloud2 import stamp_ns
from sightline._replay.storages import Message
from sightline.convert import compose

#: A box, its score, its label, and its id if it is a track.
ScoredBox: TypeAlias = tuple[tuple[float, ...], float, int, int | None]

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
#: Marker types, then actions.
_CUBE, _TEXT_VIEW_FACING = 1, 9
_ADD, _DELETEALL = 0, 3
_TEXT_HEIGHT = 0.6


@cache
def _types() -> Typestore:
    types = ros2_types()
    for name, fields in _VISION_MSGS.items():
        types.register(get_types_from_msg("\n".join(fields), f"vision_msgs/msg/{name}"))
    return types


def _make(name: str, *values: Any, **fields: Any) -> Any:
    return _types().types[name.replace("/", "/msg/")](*values, **fields)


def _pose(pose: Pose) -> Any:
    w, x, y, z = pose.rotation_wxyz
    position = _make("geometry_msgs/Point", *pose.translation)
    return _make("geometry_msgs/Pose", position, _make("geometry_msgs/Quaternion", x, y, z, w))


def _marker(header: Any, **given: Any) -> Any:
    no_bytes = np.zeros(0, np.uint8)
    fields = {
        "ns": "",
        "id": 0,
        "type": _CUBE,
        "action": _ADD,
        "pose": _pose(Pose()),
        "scale": _make("geometry_msgs/Vector3", 1, 1, 1),
        "color": _make("std_msgs/ColorRGBA", 1, 1, 1, 1),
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
    return _make("visualization_msgs/Marker", header, **(fields | given))


def _detection(header: Any, centre: Pose, size: Any, name: str, score: float, track: str) -> Any:
    result = _make(
        "vision_msgs/ObjectHypothesisWithPose",
        _make("vision_msgs/ObjectHypothesis", name, score),
        _make("geometry_msgs/PoseWithCovariance", _pose(centre), np.zeros(36)),
    )
    box = _make("vision_msgs/BoundingBox3D", _pose(centre), size)
    return _make("vision_msgs/Detection3D", header, [result], box, track)


def _markers(header: Any, index: int, centre: Pose, size: Any, label: int, text: str) -> list[Any]:
    # Steps of the golden ratio keep any number of hues apart.
    colour = _make(
        "std_msgs/ColorRGBA", *colorsys.hsv_to_rgb((0.3 + label * 0.618) % 1, 0.8, 1), 0.4
    )
    above = _pose(compose(centre, Pose((0, 0, size.z / 2 + _TEXT_HEIGHT))))
    letters = _make("geometry_msgs/Vector3", 0, 0, _TEXT_HEIGHT)
    return [
        _marker(header, ns="boxes", id=index, pose=_pose(centre), scale=size, color=colour),
        _marker(
            header,
            ns="labels",
            id=index,
            type=_TEXT_VIEW_FACING,
            pose=above,
            scale=letters,
            text=text,
        ),
    ]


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
        self._writer, self._classes, self._sensor_from_model = writer, classes, sensor_from_model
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
        stamp = _make("builtin_interfaces/Time", *divmod(stamp_ns(cloud.header), 10**9))
        # ROS 2 refuses the leading slash that ROS 1 allowed.
        header = _make("std_msgs/Header", stamp, cloud.header.frame_id.lstrip("/"))
        found, markers = [], [_marker(header, action=_DELETEALL)]
        for index, ((x, y, z, dx, dy, dz, yaw), score, label, track) in enumerate(boxes):
            turn = (math.cos(yaw / 2), 0, 0, math.sin(yaw / 2))
            centre = compose(self._sensor_from_model, Pose((x, y, z), turn))
            size = _make("geometry_msgs/Vector3", dx, dy, dz)
            name = self._classes[label] if label < len(self._classes) else str(label)
            found.append(
                _detection(header, centre, size, name, score, "" if track is None else str(track))
            )
            # A marker's id is an int32.
            number, tag = (index, "") if track is None else (track % 2**31, f"#{track} ")
            markers += _markers(header, number, centre, size, label, f"{name} {tag}{score:.2f}")
        cloud.header = header
        for kind, content in (
            (POINT_CLOUD, cloud),
            (_DETECTIONS, _make("vision_msgs/Detection3DArray", header, found)),
            (_MARKERS, _make("visualization_msgs/MarkerArray", markers)),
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
