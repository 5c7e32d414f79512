"""A whole detector, made from a YAML file."""

import operator
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from sightline import _core
from sightline._arguments import names_wrong_arguments, require
from sightline._arrays import Array, as_candidates, as_points
from sightline._head_tensors import Quantization, adapt_tensor, as_quantization, require_mapping
from sightline._onnx import OnnxNetwork
from sightline._pose import Pose, PoseLists, as_pose
from sightline._results import Detections, PreparedFrame, as_detections, as_prepared_frame

Network: TypeAlias = Callable[[PreparedFrame], Mapping[str, Array]]


def _as_stamp(stamp_ns: int | None) -> int | None:
    if stamp_ns is None:
        return None
    if not hasattr(stamp_ns, "__index__"):
        raise TypeError(f"stamp_ns: value is {stamp_ns!r}, expected an integer of nanoseconds")
    stamp = operator.index(stamp_ns)
    if not -(2**63) <= stamp < 2**63:
        raise ValueError(f"stamp_ns: value is {stamp}, expected one that fits in 64 bits")
    return stamp


def _call_network(network: Network, points: Array, fields: dict[str, Any]) -> Mapping[str, Array]:
    return require_mapping(network(as_prepared_frame(fields, points)), "the network's result")


class Pipeline:
    """Takes a cloud, a network's output or ready-made boxes to detections.

    Calls from several threads take turns; make a Pipeline for each to run frames in parallel. One
    that has threads of its own must be made after any fork.

    Args:
        config: The path of a YAML file.
        overrides: "KEY=VALUE" strings, such as "nms.0.threshold=0.3" or "runtime.threads=2".
        network: Takes a `PreparedFrame` and returns the head's tensors by name, for `run(points)`.
            It replaces the config's `network`. What it raises reaches the caller of `run`.
        model_dir: The folder of the ONNX files that the config's `network` names, if not the
            config's own. They and the onnxruntime package are loaded for the first cloud.
    """

    @names_wrong_arguments
    def __init__(
        self,
        config: str | PathLike[str],
        *,
        overrides: Sequence[str] = (),
        network: Network | None = None,
        model_dir: str | PathLike[str] | None = None,
    ) -> None:
        self._native = _core.Pipeline(config, overrides, adapt_tensor)
        self._warns_of_no_pose = self._native.past_sweeps() > 0
        self._takes_tensors = bool(self._native.tensor_names())
        self._network = self._choose_network(network, model_dir)

    @property
    def classes(self) -> list[str]:
        """The name of each label."""
        return self._native.classes()

    @property
    def tensor_names(self) -> list[str]:
        """The tensors that the head reads. Empty unless it is an anchor or centre head."""
        return self._native.tensor_names()

    def reset(self) -> None:
        """Forgets all past sweeps, for a new sequence."""
        self._native.reset()

    def prepare(
        self, points: Array, *, stamp_ns: int | None = None, world_from_sensor: Pose | None = None
    ) -> PreparedFrame:
        """Takes a cloud through preprocessing, voxels and pillar features, for your own network.

        The arguments are those of `run`, which then takes the network's tensors.
        """
        fields = self._native.prepare(as_points(points), *self._place(stamp_ns, world_from_sensor))
        return as_prepared_frame(fields, points)

    def run(
        self,
        frame: Array | Mapping[str, Array],
        *,
        stamp_ns: int | None = None,
        world_from_sensor: Pose | None = None,
        quantization: Quantization | None = None,
    ) -> Detections:
        """Detects boxes in one frame. They are in the model's frame.

        Args:
            frame: Points as [N, 3 or more]: x, y, z, then intensity. Or the head's tensors by name,
                such as a dict or an opened .npz file, whose other entries are ignored.
            stamp_ns: When a cloud was taken. Only `preprocess.past_sweeps` reads it and the pose.
            world_from_sensor: Takes a cloud into a frame that stands still, such as map or odom.
            quantization: A scale, or a scale and a zero point, by the name of an int8 or uint8
                tensor. It comes before the config's.
        """
        if isinstance(frame, (dict, Mapping)):
            self._require_head(frame)
            scales = None if quantization is None else as_quantization(quantization, frame)
            return as_detections(*self._native.run_tensors(frame, scales))
        if quantization is not None:
            raise TypeError("quantization: the frame is a cloud, expected a mapping of tensors")
        place = self._place(stamp_ns, world_from_sensor)
        network = None if self._network is None else partial(_call_network, self._network, frame)
        return as_detections(self._native.run_points(as_points(frame), *place, network), frame)

    def run_batch(
        self, tensors: Mapping[str, Array], *, quantization: Quantization | None = None
    ) -> list[Detections]:
        """As `run`, for each frame along the first axis of the head's tensors."""
        self._require_head(require_mapping(tensors, "tensors"))
        scales = None if quantization is None else as_quantization(quantization, tensors)
        frames, model = self._native.run_batch(tensors, scales)
        return [as_detections(fields, model) for fields in frames]

    def run_boxes(self, boxes: Array, scores: Array, labels: Array | None = None) -> Detections:
        """Takes ready-made boxes, such as a network's, through the score threshold and NMS steps.

        Args:
            boxes: [N, 7].
            scores: [N].
            labels: [N] indices into `classes`. Without them, every box has label 0.
        """
        return as_detections(self._native.run_boxes(as_candidates(boxes, scores, labels)), boxes)

    def _choose_network(
        self, network: Network | None, model_dir: str | PathLike[str] | None
    ) -> Network | None:
        if network is not None:
            require("network", network, callable, "a function from a PreparedFrame to tensors")
            if model_dir is not None:
                raise ValueError("network and model_dir are both given, expected at most one")
            if not self._takes_tensors:
                raise ValueError("network: the head reads no tensors, expected anchor or center")
            return network
        settings = self._native.network_settings()
        if model_dir is not None:
            require("model_dir", model_dir, lambda path: bool(Path(path)), "the path of a folder")
            if settings is None:
                raise ValueError("model_dir: the config has no `network` that names ONNX files")
            settings["model_dir"] = model_dir
        return None if settings is None else OnnxNetwork(**settings)

    def _require_head(self, tensors: Mapping[str, Array]) -> None:
        if not self._takes_tensors:
            raise TypeError(
                f"frame: type is {type(tensors).__name__}, but only an anchor or center head reads "
                "tensors; points go to run(points), and ready-made boxes go to run_boxes(boxes, "
                "scores, labels)"
            )

    def _place(
        self, stamp_ns: int | None, pose: Pose | None
    ) -> tuple[int | None, PoseLists | None]:
        if self._warns_of_no_pose and (stamp_ns is None or pose is None):
            self._warns_of_no_pose = False
            missing = "world_from_sensor" if pose is None else "stamp_ns"
            warnings.warn(
                f"preprocess.past_sweeps is set but a frame has no {missing}, so it is used alone",
                stacklevel=3,
            )
        return _as_stamp(stamp_ns), None if pose is None else as_pose(pose, "world_from_sensor")
