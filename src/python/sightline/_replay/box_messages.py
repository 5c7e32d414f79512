"""Boxes as a Detection3DArray and a MarkerArray, in the message classes of rosbags or rclpy."""

import colorsys
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from sightline._pose import Pose
from sightline.convert import compose

#: A box, its score, its label, and its id if it is a track.
ScoredBox: TypeAlias = tuple[Sequence[float], float, int, int | None]

#: Marker types, then an action.
_CUBE, _TEXT_VIEW_FACING = 1, 9
_DELETEALL = 3
_TEXT_HEIGHT = 0.6


@dataclass(frozen=True)
class BoxMessages:
    #: Takes a name such as "std_msgs/Header" and fields. Those left out get ROS's defaults.
    make: Callable[..., Any]
    classes: Sequence[str]
    #: Takes the boxes into the header's frame.
    move: Pose | None = None

    def time(self, stamp_ns: int) -> Any:
        sec, nanosec = divmod(stamp_ns, 10**9)
        return self.make("builtin_interfaces/Time", sec=sec, nanosec=nanosec)

    def header(self, stamp_ns: int, frame_id: str) -> Any:
        return self.make("std_msgs/Header", stamp=self.time(stamp_ns), frame_id=frame_id)

    def detections(self, header: Any, boxes: Iterable[ScoredBox]) -> Any:
        make, found = self.make, []
        for box, score, label, track in boxes:
            centre = self._centre(box)
            result = make(
                "vision_msgs/ObjectHypothesisWithPose",
                hypothesis=make(
                    "vision_msgs/ObjectHypothesis", class_id=self._name(label), score=score
                ),
                pose=make("geometry_msgs/PoseWithCovariance", pose=centre),
            )
            found.append(
                make(
                    "vision_msgs/Detection3D",
                    header=header,
                    results=[result],
                    bbox=make(
                        "vision_msgs/BoundingBox3D", center=centre, size=self._xyz(*box[3:6])
                    ),
                    id="" if track is None else str(track),
                )
            )
        return make("vision_msgs/Detection3DArray", header=header, detections=found)

    def markers(self, header: Any, boxes: Iterable[ScoredBox]) -> Any:
        """The first clears those of the frame before."""

        def marker(**fields: Any) -> Any:
            return self.make("visualization_msgs/Marker", header=header, **fields)

        letters, white = self._xyz(0.0, 0.0, _TEXT_HEIGHT), self._colour(1.0, 1.0, 1.0, 1.0)
        markers = [marker(action=_DELETEALL)]
        for index, (box, score, label, track) in enumerate(boxes):
            # A marker's id is an int32.
            number, tag = (index, "") if track is None else (track % 2**31, f"#{track} ")
            # Steps of the golden ratio keep any number of hues apart.
            colour = self._colour(*colorsys.hsv_to_rgb((0.3 + label * 0.618) % 1, 0.8, 1.0), 0.4)
            markers += [
                marker(
                    ns="boxes",
                    id=number,
                    type=_CUBE,
                    pose=self._centre(box),
                    scale=self._xyz(*box[3:6]),
                    color=colour,
                ),
                marker(
                    ns="labels",
                    id=number,
                    type=_TEXT_VIEW_FACING,
                    pose=self._centre(box, rise=box[5] / 2 + _TEXT_HEIGHT),
                    scale=letters,
                    color=white,
                    text=f"{self._name(label)} {tag}{score:.2f}",
                ),
            ]
        return self.make("visualization_msgs/MarkerArray", markers=markers)

    def transform(self, header: Any, child: str, parent_from_child: Pose) -> Any:
        transform = self.make(
            "geometry_msgs/Transform",
            translation=self._xyz(*map(float, parent_from_child.translation)),
            rotation=self._rotation(parent_from_child),
        )
        return self.make(
            "geometry_msgs/TransformStamped",
            header=header,
            child_frame_id=child,
            transform=transform,
        )

    def _name(self, label: int) -> str:
        return self.classes[label] if label < len(self.classes) else str(label)

    def _centre(self, box: Sequence[float], rise: float = 0.0) -> Any:
        x, y, z, _, _, _, yaw = box
        pose = Pose((x, y, z + rise), (math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2)))
        if self.move is not None:
            pose = compose(self.move, pose)
        position = self._xyz(*map(float, pose.translation), kind="Point")
        return self.make("geometry_msgs/Pose", position=position, orientation=self._rotation(pose))

    def _rotation(self, pose: Pose) -> Any:
        w, x, y, z = map(float, pose.rotation_wxyz)
        return self.make("geometry_msgs/Quaternion", x=x, y=y, z=z, w=w)

    def _xyz(self, *values: float, kind: str = "Vector3") -> Any:
        x, y, z = values
        return self.make(f"geometry_msgs/{kind}", x=x, y=y, z=z)

    def _colour(self, *rgba: float) -> Any:
        return self.make("std_msgs/ColorRGBA", **dict(zip("rgba", rgba, strict=True)))
