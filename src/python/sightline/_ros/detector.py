"""The node's Pipeline, and the name of the frame that its boxes are in."""

import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from sightline import _core
from sightline._configs import read_config
from sightline._pipeline import Pipeline
from sightline._pose import Pose, as_pose, from_lists
from sightline._replay.box_messages import ScoredBox
from sightline._replay.rig import UNNAMED_RIG
from sightline._results import Detections
from sightline._ros import NodeOptions
from sightline._ros.intake import Frame
from sightline.convert import compose, inverse

#: The sections of a config that a running Pipeline takes.
_LIVE = ("head", "nms", "fusion", "relabel", "tracker", "output")


def is_live(key: str) -> bool:
    return key.partition(".")[0] in _LIVE


class Outcome(NamedTuple):
    detections: Detections[Any]
    frame_id: str
    #: If only the config defines that frame: one that TF knows, and the place in it.
    parent: tuple[str, Pose] | None

    def boxes(self) -> list[ScoredBox]:
        found = self.detections
        ids = found.extras.get("track_id")
        tracks = [None] * len(found) if ids is None else ids.tolist()
        columns = found.boxes.tolist(), found.scores.tolist(), found.labels.tolist(), tracks
        return list(zip(*columns, strict=True))


class Detector:
    """One thread may call `set` while another calls `run`."""

    def __init__(self, options: NodeOptions) -> None:
        self.pipeline = Pipeline(
            options.config, overrides=options.overrides, model_dir=options.model_dir
        )
        text = read_config(options.config)
        config = text.parse(options.overrides)
        self.stated_keys = list(filter(is_live, _core.stated_values(text.yaml, options.overrides)))
        self._has_sweeps = config.past_sweeps > 0
        self._rig_from_model = inverse(from_lists(config.model_from_sensor))
        self._is_moved = config.model_from_sensor != as_pose(Pose(), "pose")
        sensors = self.pipeline.sensors
        #: The config's rig_from_sensor, for each sensor. Without `sensors` there is one, named "".
        self.mounts = {
            name: each.model_from_sensor and compose(self._rig_from_model, each.model_from_sensor)
            for name, each in sensors.items()
        } or {"": None}
        self.topics = {
            name: each.topic or (f"{name}/points" if len(sensors) > 1 else "points")
            for name, each in sensors.items()
        } or {"": options.topic or "points"}
        self._turn = threading.Lock()
        self._sequence: tuple[int, str, str] | None = None
        self._read_settings()
        self._load()

    def set(self, changes: Mapping[str, object]) -> None:
        with self._turn:
            self.pipeline.set(changes)
            self._read_settings()

    def run(self, frame: Frame) -> Outcome:
        with self._turn:
            if (sequence := (frame.epoch, frame.rig_frame, frame.world_frame)) != self._sequence:
                self._sequence = sequence
                self.pipeline.reset()
            found = self.pipeline.run_clouds(
                frame.scans,
                stamp_ns=frame.stamp_ns,
                world_from_sensor=frame.pose,
                twist=frame.twist,
            )
            return Outcome(found, *self._output_of(frame))

    def _read_settings(self) -> None:
        self._output = self.pipeline.get("output.frame") or "model"
        self.needs_pose = self._has_sweeps or self._output == "world"
        self.tracks = self.pipeline._tracks

    def _load(self) -> None:
        """An empty frame loads the network, and shows whether the config takes clouds at all."""
        nothing = dict.fromkeys(self.mounts, np.zeros((0, 4), np.float32))
        try:
            self.pipeline.run_clouds(nothing, stamp_ns=0, world_from_sensor=Pose())
        except FileNotFoundError as error:
            raise FileNotFoundError(f"{error}, which here is --model-dir") from None

    def _output_of(self, frame: Frame) -> tuple[str, tuple[str, Pose] | None]:
        if self._output == "world":
            return frame.world_frame, None
        name, parent, place = frame.rig_frame, frame.rig_frame, Pose()
        sensor, sensor_frame = next(iter(frame.sensor_frames.items()))
        if name == UNNAMED_RIG and (mount := self.mounts[sensor]):
            parent, place = sensor_frame, inverse(mount)
        if self._output == "model" and self._is_moved:
            name, place = f"{name}_model", compose(place, self._rig_from_model)
        return name, None if name == parent else (parent, place)
