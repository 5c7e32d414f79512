"""A whole detector, made from a YAML file."""

import operator
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from sightline import _core
from sightline._arguments import name_wrong_argument, names_wrong_arguments, require
from sightline._arrays import Array, as_candidates
from sightline._clouds import as_cloud
from sightline._configs import find_config
from sightline._core import any_may_be_on_cuda
from sightline._cuda import MOST_STREAMS, Cuda, Stream, cuda_for
from sightline._head_tensors import (
    Quantization,
    adapt_tensor,
    as_dict,
    as_quantization,
    on_device,
    require_mapping,
)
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


class Pipeline:
    """Takes a cloud, a network's output or ready-made boxes to detections.

    Calls from several threads take turns; make a Pipeline for each to run frames in parallel. One
    that has threads of its own must be made after any fork.

    Args:
        config: The path of a YAML file. If there is no such file, a shipped config's name, such as
            "geometric".
        overrides: "KEY=VALUE" strings, such as "nms.0.threshold=0.3" or "runtime.threads=2".
        network: Takes a `PreparedFrame` and returns the head's tensors by name, for `run(points)`.
            It replaces the config's `network`. What it raises reaches the caller of `run`.
        model_dir: The folder of the ONNX files that the config's `network` names, if not the
            config's own. They and the onnxruntime package are loaded for the first cloud.
        backend: Replaces the config's `runtime.backend`. Unless this or an override names one, a
            config for "cpu" runs a frame of CUDA arrays on "cuda", on their device.
    """

    @names_wrong_arguments
    def __init__(
        self,
        config: str | PathLike[str],
        *,
        overrides: Sequence[str] = (),
        network: Network | None = None,
        model_dir: str | PathLike[str] | None = None,
        backend: str | None = None,
    ) -> None:
        if backend is not None:
            name_wrong_argument({"overrides": overrides, "backend": backend})
            overrides = [*overrides, f"runtime.backend={backend}"]
        self._native = _core.Pipeline(find_config(config), overrides, adapt_tensor)
        configured = self._native.backend()
        is_named = any(each.partition("=")[0].strip() == "runtime.backend" for each in overrides)
        self._backend = configured if is_named or configured != "cpu" else None
        #: Where `_native` runs, if that is on CUDA. Other streams get a native object of their own.
        self._target = (0, _core.LEGACY_STREAM) if configured == "cuda" else None
        self._native_on = lru_cache(MOST_STREAMS)(partial(_core.Pipeline, self._native))
        self._keeps_sweeps = self._native.past_sweeps() > 0
        self._sweeps: tuple[_core.Pipeline, Stream | None] | None = None
        self._names = self._native.tensor_names()
        self._warns_of_no_pose = self._keeps_sweeps
        self._takes_tensors = bool(self._names)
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
        (self._native if self._sweeps is None else self._sweeps[0]).reset()
        self._sweeps = None

    def prepare(
        self, points: Array, *, stamp_ns: int | None = None, world_from_sensor: Pose | None = None
    ) -> PreparedFrame:
        """Takes a cloud through preprocessing, voxels and pillar features, for your own network.

        The arguments are those of `run`, which then takes the network's tensors.
        """
        place = self._place(stamp_ns, world_from_sensor)
        native, _, cuda = self._route_cloud(points)
        rows, layout = as_cloud(points, cuda)
        fields = native.prepare(rows, layout, *place, cuda.empty if cuda else None)
        return as_prepared_frame(fields, points, cuda)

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
            frame: Points as [N, 3 or more]: x, y, z, then intensity. Or a NumPy structured array
                with fields of those names. Or the head's tensors by name, such as a dict or an
                opened .npz file, whose other entries are ignored.
            stamp_ns: When a cloud was taken. Only `preprocess.past_sweeps` reads it and the pose.
            world_from_sensor: Takes a cloud into a frame that stands still, such as map or odom.
            quantization: A scale, or a scale and a zero point, by the name of an int8 or uint8
                tensor. It comes before the config's.
        """
        if isinstance(frame, (dict, Mapping)):
            self._require_head(frame)
            scales = None if quantization is None else as_quantization(quantization, frame)
            if type(frame) is dict and not any_may_be_on_cuda(*frame.values()):
                return as_detections(*self._native.run_tensors(frame, scales))
            native, tensors, cuda = self._route_tensors(frame)
            fields, model = native.run_tensors(tensors, scales)
            return as_detections(fields, model, cuda)
        if quantization is not None:
            raise TypeError("quantization: the frame is a cloud, expected a mapping of tensors")
        place = self._place(stamp_ns, world_from_sensor)
        native, target, cuda = self._route_cloud(frame)
        network = None
        if self._network is not None:
            network = partial(self._call_network, self._network, frame, target, cuda)
        rows, layout = as_cloud(frame, cuda)
        fields = native.run_points(rows, layout, *place, network, cuda.empty if cuda else None)
        return as_detections(fields, frame, cuda)

    def run_batch(
        self, tensors: Mapping[str, Array], *, quantization: Quantization | None = None
    ) -> list[Detections]:
        """As `run`, for each frame along the first axis of the head's tensors."""
        self._require_head(require_mapping(tensors, "tensors"))
        scales = None if quantization is None else as_quantization(quantization, tensors)
        native, operands, cuda = self._route_tensors(tensors)
        frames, model = native.run_batch(operands, scales)
        return [as_detections(fields, model, cuda) for fields in frames]

    def run_boxes(self, boxes: Array, scores: Array, labels: Array | None = None) -> Detections:
        """Takes ready-made boxes, such as a network's, through the score threshold and NMS steps.

        Args:
            boxes: [N, 7].
            scores: [N].
            labels: [N] indices into `classes`. Without them, every box has label 0.
        """
        cuda = cuda_for(self._backend, ("boxes", "scores", "labels"), boxes, scores, labels)
        # Their filter runs on the host, whatever the back end.
        fields = self._native.run_boxes(as_candidates(boxes, scores, labels, None))
        return as_detections(fields, boxes, cuda)

    def _native_for(self, target: Stream | None) -> _core.Pipeline:
        return self._native if target == self._target else self._native_on(target)

    def _route_cloud(self, points: Array) -> tuple[_core.Pipeline, Stream | None, Cuda | None]:
        """A sequence stays where its sweeps are. A cloud from elsewhere goes through the host."""
        cuda = cuda_for(self._backend, ("points",), points)
        target = cuda.target if cuda else self._target
        native, target = self._sweeps or (self._native_for(target), target)
        if self._keeps_sweeps:
            self._sweeps = native, target
        return native, target, cuda if cuda and cuda.target == target else None

    def _cuda_for_tensors(self, tensors: dict[str, Array]) -> Cuda | None:
        if not any_may_be_on_cuda(*tensors.values()):
            return None
        return cuda_for(self._backend, self._names, *map(tensors.get, self._names))

    def _route_tensors(
        self, given: Mapping[str, Array]
    ) -> tuple[_core.Pipeline, dict[str, Array], Cuda | None]:
        tensors = as_dict(given, self._names)
        if cuda := self._cuda_for_tensors(tensors):
            return self._native_for(cuda.target), on_device(tensors, self._names, cuda), cuda
        return self._native, tensors, None

    def _call_network(
        self,
        network: Network,
        points: Array,
        target: Stream | None,
        cuda: Cuda | None,
        fields: dict[str, Any],
    ) -> dict[str, Array]:
        result = network(as_prepared_frame(fields, points, cuda))
        tensors = as_dict(require_mapping(result, "the network's result"), self._names)
        source = None if target is None else self._cuda_for_tensors(tensors)
        if target is None or source is None or source.target[0] != target[0]:
            return tensors
        reader = source if source.target == target else Cuda(None, *target)
        return on_device(tensors, self._names, reader)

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
