"""A whole detector, made from a config."""

import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, SupportsIndex, TypeAlias, cast, overload

from sightline import _core
from sightline._arguments import FilePath, as_path, wrong_type
from sightline._arrays import as_candidates
from sightline._columns import Column, Extras
from sightline._configs import ConfigLike, as_key, read_config
from sightline._core import any_may_be_on_cuda, any_value_may_be_on_cuda
from sightline._cuda import MOST_STREAMS, Cuda, Stream, cuda_for
from sightline._detector import detector_of
from sightline._head_tensors import (
    Quantization,
    adapt_tensor,
    as_dict,
    as_quantization,
    on_device,
    require_mapping,
)
from sightline._intensity import column_names
from sightline._kinds import Array, ArrayOf, Duck, HostArray, Kind
from sightline._onnx import require_library
from sightline._pose import (
    FrameContext,
    PoseLike,
    as_context,
    as_contexts,
)
from sightline._prepared import PreparedFrame, as_prepared_frame
from sightline._results import Detections, as_detections
from sightline._scans import Cloud, Clouds, Scans, SensorInfo, Twist, sensors_of
from sightline._whole_tables import as_source, run_table

Network: TypeAlias = Callable[[PreparedFrame[Duck]], Mapping[str, Array]]
Tensors: TypeAlias = Mapping[str, Kind | HostArray]

#: What a pickled or copied Pipeline makes anew.
_WORKING_STATE = ("_config", "_native", "_on_streams", "_sweeps", "_queue", "_changing")
#: The extras that a tracker fills, whatever the caller has under their names.
_TRACK_COLUMNS = ("track_id", "vx", "vy", "age", "detection_score")


def _as_overrides(overrides: Sequence[str], backend: str | None) -> list[str]:
    is_list = hasattr(overrides, "__getitem__") and not isinstance(overrides, str | Mapping)
    if not (is_list and all(isinstance(each, str) for each in overrides)):
        raise wrong_type("overrides", overrides, 'a list of "KEY=VALUE" strings')
    if not isinstance(backend, str | None):
        raise wrong_type("backend", backend, "a string, or None")
    return list(overrides) if backend is None else [*overrides, f"runtime.backend={backend}"]


def _make_native(config: _core.Config, target: Stream | None) -> _core.Pipeline:
    return _core.Pipeline(config, target, adapt_tensor, require_library)


class Pipeline:
    """Takes a cloud, a network's output or ready-made boxes to detections.

    Calls from several threads take turns; make a Pipeline for each to run frames in parallel.

    A pickled or copied Pipeline holds its config's text and the absolute path of its model's
    folder, and starts a new sequence, with no past sweeps or tracks. So does one with threads of
    its own in a forked child. A `network` function is pickled with it, so it must be one that
    pickles.

    Args:
        config: The path of a YAML file. If there is no such file, a shipped config's name, such as
            "geometric". Or a mapping with a file's keys, which may hold NumPy's numbers and arrays,
            tuples, paths and poses; its ONNX files are relative to the working folder.
        overrides: "KEY=VALUE" strings, such as "nms.0.threshold=0.3" or "runtime.threads=2".
        network: Takes a `PreparedFrame` and returns the head's tensors by name, for `run(points)`.
            It replaces the config's `network`. What it raises reaches the caller of `run`.
        model_dir: The folder of the ONNX files that the config's `network` names, if not the
            config's own. They and the onnxruntime package are loaded for the first cloud.
        backend: Replaces the config's `runtime.backend`. Unless this or an override names one, a
            config for "cpu" runs a frame of CUDA arrays on "cuda", on their device.
    """

    def __init__(
        self,
        config: ConfigLike,
        *,
        overrides: Sequence[str] = (),
        network: Network | None = None,
        model_dir: FilePath | None = None,
        backend: str | None = None,
    ) -> None:
        if not (network is None or callable(network)):
            raise wrong_type("network", network, "a function from a PreparedFrame to tensors")
        if network is not None and model_dir is not None:
            raise ValueError("network and model_dir are both given, expected at most one")
        self._network = network
        self._overrides = _as_overrides(overrides, backend)
        self._text = read_config(config)
        if model_dir is not None:
            folder = Path(as_path(model_dir, "model_dir", "the path of a folder"))
            self._text = replace(self._text, model_dir=str(folder.absolute()))
        parsed = self._start()
        if network is not None and not self._names:
            raise ValueError("network: the head reads no tensors, expected anchor, center or query")
        if model_dir is not None and not parsed.has_network:
            raise ValueError("model_dir: the config has no `network` that names ONNX files")

    def _start(self) -> _core.Config:
        config = self._text.parse(self._overrides)
        self._native = _make_native(config, None)
        keys = [each.partition("=")[0].strip() for each in self._overrides]
        is_fixed = "runtime.backend" in keys or config.backend != "cpu"
        self._backend = config.backend if is_fixed else None
        #: Where `_native` runs, if that is on CUDA. Other streams get a native object of their own.
        self._target = (0, _core.LEGACY_STREAM) if config.backend == "cuda" else None
        self._keeps_sweeps = self._warns_of_no_pose = config.past_sweeps > 0
        self._sweeps: tuple[_core.Pipeline, Stream | None] | None = None
        #: Where the last frame was enqueued, and whether it is still to be collected.
        self._queue: tuple[_core.Pipeline, Cuda | None, bool] = self._native, None, False
        self._changing = threading.Lock()
        #: Those of the streams that were used last, the latest at the end.
        self._on_streams: dict[Stream | None, _core.Pipeline] = {}
        self._sensors = sensors_of(config)
        self._classes = config.classes
        self._names = self._native.tensor_names()
        self._take_settings(config)
        return config

    def _take_settings(self, config: _core.Config) -> None:
        self._config = config
        self._tracks = config.has_tracker
        self._detector = detector_of(config)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _WORKING_STATE}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start()

    @property
    def classes(self) -> list[str]:
        """The name of each label."""
        return list(self._classes)

    @property
    def sensors(self) -> dict[str, SensorInfo]:
        """The config's, by name, in the order in which their scans are merged."""
        return dict(self._sensors)

    @property
    def tensor_names(self) -> list[str]:
        """The tensors that the head reads. Empty unless it is an anchor, centre or query head."""
        return list(self._names)

    @overload
    def set(self, key: str, value: object, /) -> None: ...
    @overload
    def set(self, changes: Mapping[str, object], /) -> None: ...
    def set(self, key: str | Mapping[str, object], /, *value: object) -> None:
        """Changes thresholds and steps from the next frame on. Sweeps and tracks stay.

        Call it as `set("head.score_threshold", 0.3)`, or with a mapping of several keys. They are
        dotted paths within `head`, `nms`, `fusion`, `relabel`, `tracker` and `output`, and are
        checked as at creation. If one is refused, nothing changes.
        """
        if len(value) != (0 if isinstance(key, Mapping) else 1):
            raise TypeError("set: expected a key and its value, or one mapping of keys to values")
        changes = key if isinstance(key, Mapping) else {as_key(key): value[0]}
        with self._changing:
            text = self._text.changed(self._overrides, changes)
            config = text.parse()
            for native in self._natives():
                native.set(config)
            self._text = text
            self._overrides = [] if self._backend is None else [f"runtime.backend={self._backend}"]
            self._take_settings(config)

    def get(self, key: str) -> Any:
        """What the config now states under a dotted path. None if it leaves that at its default."""
        return self._text.value_at(self._overrides, key)

    def reset(self) -> None:
        """Forgets all past sweeps, poses and tracks, for a new sequence."""
        for native in self._natives():
            native.reset()
        self._sweeps = None

    def prepare(
        self,
        points: Cloud[Kind] | Clouds[Kind],
        *,
        stamp_ns: SupportsIndex | None = None,
        world_from_sensor: PoseLike | None = None,
        twist: Twist | None = None,
    ) -> PreparedFrame[Kind]:
        """Takes a cloud through preprocessing, voxels and pillar features, for your own network.

        The arguments are those of `run` or `run_clouds`. `run` then takes the network's tensors.
        """
        by_sensor = isinstance(points, Mapping) and not column_names(points)
        scans = Scans(cast("Clouds[Duck]", points if by_sensor else {"": points}))
        context = self._cloud_context(scans, stamp_ns, world_from_sensor)
        native, _, cuda = self._route_clouds(scans)
        fields = native.prepare(scans.as_rig(context, twist, cuda), cuda.empty if cuda else None)
        return as_prepared_frame(fields, scans.first, cuda)

    def run(
        self,
        frame: Cloud[Kind] | Tensors[Kind],
        *,
        stamp_ns: SupportsIndex | None = None,
        world_from_sensor: PoseLike | None = None,
        twist: Twist | None = None,
        quantization: Quantization | None = None,
        keep_candidates: bool = False,
    ) -> Detections[Kind]:
        """Detects boxes in one frame. They are in the model's frame, or in `output.frame`.

        Args:
            frame: Points as [N, 3 or more]: x, y, z, then intensity. Or a `PointCloud`, a NumPy
                structured array or a data frame, with fields of those names. Or a `Scan` of any of
                these. Or the head's tensors by name, such as a dict or an opened .npz file, whose
                other entries are ignored.
            stamp_ns: When the frame was taken. It and the pose come back on the result, and
                `preprocess.past_sweeps` needs both. A `tracker` reads them too.
            world_from_sensor: A `Pose` or a 4 x 4 matrix, which takes the sensor's frame into one
                that stands still, such as map or odom.
            twist: The sensor's motion, for which points that have a time are corrected. By
                default it is the motion from the last frame's pose to this frame's.
            quantization: A scale, or a scale and a zero point, by the name of an int8 or uint8
                tensor. It comes before the config's.
            keep_candidates: Also gives the result's `candidates` and `removed`.
        """
        if type(frame) is dict or isinstance(frame, Mapping):
            if not self._names:
                raise self._takes_no_tensors(frame)
            context = as_context(stamp_ns, world_from_sensor)
            scales = None if quantization is None else as_quantization(quantization, frame)
            if type(frame) is dict and not any_value_may_be_on_cuda(frame):
                fields, model = self._native.run_tensors(frame, scales, context, keep_candidates)
                return as_detections(self._detector, fields, model)
            native, tensors, cuda = self._route_tensors(frame)
            fields, model = native.run_tensors(tensors, scales, context, keep_candidates)
            return as_detections(self._detector, fields, model, cuda)
        if quantization is not None:
            raise TypeError("quantization: the frame is a cloud, expected a mapping of tensors")
        if isinstance(frame, Detections):
            raise TypeError("frame: it is a table of boxes, which goes to run_boxes(table)")
        scans = Scans({"": frame})
        context = self._cloud_context(scans, stamp_ns, world_from_sensor)
        return self._run_scans(scans, context, twist, keep_candidates)

    def run_clouds(
        self,
        clouds: Clouds[Kind],
        *,
        stamp_ns: SupportsIndex | None = None,
        world_from_sensor: PoseLike | None = None,
        twist: Twist | None = None,
        keep_candidates: bool = False,
    ) -> Detections[Kind]:
        """Detects boxes in the merged scans of the config's `sensors`.

        Args:
            clouds: By sensor, any cloud that `run` takes, in that sensor's own frame. A sensor that
                is left out or None is counted in `dropped["missing_scans"]`.
            stamp_ns: The moment to which all points are brought. By default it is the latest stamp
                of a `Scan`.
            world_from_sensor: The rig's pose at that moment. The rig's frame is the model's, unless
                `preprocess.model_from_sensor` leads from the one to the other.
            twist: As in `run`, of the rig's frame.
            keep_candidates: As in `run`.
        """
        if not isinstance(clouds, Mapping):
            raise wrong_type("clouds", clouds, "a mapping from sensors' names to their clouds")
        scans = Scans(clouds)
        context = self._cloud_context(scans, stamp_ns, world_from_sensor)
        return self._run_scans(scans, context, twist, keep_candidates)

    def _run_scans(
        self, scans: Scans, context: FrameContext, twist: Twist | None, keep_candidates: bool
    ) -> Detections[Duck]:
        native, target, cuda = self._route_clouds(scans)
        network = None
        if self._network is not None:
            network = partial(self._call_network, self._network, scans.first, target, cuda)
        rig = scans.as_rig(context, twist, cuda)
        fields = native.run_clouds(rig, network, cuda.empty if cuda else None, keep_candidates)
        return as_detections(self._detector, fields, scans.first, cuda)

    def enqueue(self, tensors: Tensors[Kind], *, quantization: Quantization | None = None) -> None:
        """Starts on one frame of the head's tensors without waiting, for `collect` to finish.

        CUDA arrays are worked on meanwhile, and any others in `collect`. Leave them unchanged until
        then. Only one frame can be enqueued at a time, so overlapping frames need a Pipeline each.
        """
        require_mapping(tensors, "tensors")
        if not self._names:
            raise self._takes_no_tensors(tensors)
        scales = None if quantization is None else as_quantization(quantization, tensors)
        native, operands, cuda = self._route_tensors(tensors)
        last, _, is_waiting = self._queue
        if is_waiting and native is not last:
            raise ValueError("pipeline: a frame is enqueued, expected a call to collect first")
        native.enqueue(operands, scales)
        self._queue = native, cuda, True

    def collect(
        self,
        *,
        stamp_ns: SupportsIndex | None = None,
        world_from_sensor: PoseLike | None = None,
        keep_candidates: bool = False,
    ) -> Detections[Duck]:
        """Waits for the enqueued frame, and gives what `run` would with these arguments."""
        context = as_context(stamp_ns, world_from_sensor)
        native, cuda, _ = self._queue
        self._queue = native, cuda, False
        fields, model = native.collect(context, keep_candidates)
        return as_detections(self._detector, fields, model, cuda)

    def run_batch(
        self,
        tensors: Tensors[Kind],
        *,
        stamp_ns: Sequence[SupportsIndex | None] | Array | None = None,
        world_from_sensor: Sequence[PoseLike | None] | Array | None = None,
        quantization: Quantization | None = None,
        keep_candidates: bool = False,
    ) -> list[Detections[Kind]]:
        """As `run`, for each frame along the first axis of the head's tensors.

        `stamp_ns` and `world_from_sensor` have an entry for each frame.
        """
        require_mapping(tensors, "tensors")
        if not self._names:
            raise self._takes_no_tensors(tensors)
        contexts = as_contexts(stamp_ns, world_from_sensor)
        scales = None if quantization is None else as_quantization(quantization, tensors)
        native, operands, cuda = self._route_tensors(tensors)
        frames, model = native.run_batch(operands, scales, contexts, keep_candidates)
        return [as_detections(self._detector, fields, model, cuda) for fields in frames]

    def run_boxes(
        self,
        boxes: ArrayOf[Kind] | Detections[Kind],
        scores: Array | None = None,
        labels: Array | None = None,
        *,
        extras: Mapping[str, Column] | None = None,
        stamp_ns: SupportsIndex | None = None,
        world_from_sensor: PoseLike | None = None,
        keep_candidates: bool = False,
    ) -> Detections[Kind]:
        """Takes ready-made boxes, such as a network's, through the score threshold and NMS steps.

        Args:
            boxes: [N, 7], as float64 if they are in map coordinates. Or a whole table, as from
                `read_boxes`, whose classes are matched to the config's by name. It brings its
                scores, labels, extras, stamp and pose.
            scores: [N].
            labels: [N] indices into `classes`. Without them, every box has label 0.
            extras: Further [N] columns of numbers or text by name, such as "vx" and "vy". They stay
                with their boxes, and keep their kind and type.
            stamp_ns: As in `run`.
            world_from_sensor: As in `run`.
            keep_candidates: As in `run`.
        """
        if isinstance(boxes, Detections):
            if not (scores is None and labels is None and extras is None):
                raise TypeError("boxes: it is a table, expected no other scores, labels or extras")
            run = partial(self.run_boxes, keep_candidates=keep_candidates)
            return run_table(run, self._config, self._detector, boxes, stamp_ns, world_from_sensor)
        if scores is None:
            raise wrong_type("scores", scores, "an array with one for each box")
        cuda = None
        if any_may_be_on_cuda(boxes, scores, labels):  # As in nms(), to spare small frames a call.
            cuda = cuda_for(self._backend, ("boxes", "scores", "labels"), boxes, scores, labels)
        native = self._native_for(cuda.target) if cuda else self._native
        given = None if extras is None else Extras(extras)
        if given is not None and self._tracks:
            given.forget_types(_TRACK_COLUMNS)
        fields = native.run_boxes(
            as_candidates(boxes, scores, labels, cuda),
            None if given is None else given.native,
            as_context(stamp_ns, world_from_sensor),
            keep_candidates,
        )
        return as_detections(self._detector, fields, boxes, cuda, given)

    def run_sources(
        self, tables: Sequence[Detections[Kind] | None], *, keep_candidates: bool = False
    ) -> Detections[Kind]:
        """Fuses a table for each of the config's `fusion.sources`, and runs the other steps.

        Classes are matched by name, and boxes are moved to the first table's stamp and pose. None
        is a source that lacks the frame. The result's arrays are of the first table's kind, and its
        `candidate_indices` count through all tables.
        """
        if not isinstance(tables, list | tuple):
            raise wrong_type("tables", tables, "a list with a Detections or None for each source")
        sources = [None if table is None else as_source(table) for table in tables]
        fields = self._native.run_sources(sources, keep_candidates)
        model = next((table.boxes for table in tables if table is not None), fields["boxes"])
        texts = {name: each for name, each in fields["extras"].items() if each.dtype.kind == "O"}
        return as_detections(self._detector, fields, model, None, Extras(texts) if texts else None)

    def _natives(self) -> list[_core.Pipeline]:
        """Only the first can refuse a change that the others take: it may have a frame enqueued."""
        sweeping = self._sweeps[:1] if self._sweeps else ()
        held = self._queue[0], self._native, *sweeping, *self._on_streams.values()
        return list(dict.fromkeys(held))

    def _native_on(self, target: Stream | None) -> _core.Pipeline:
        with self._changing:
            natives = self._on_streams
            known = target in natives
            natives[target] = natives.pop(target) if known else _make_native(self._config, target)
            if len(natives) > MOST_STREAMS:
                del natives[next(iter(natives))]
            return natives[target]

    def _native_for(self, target: Stream | None) -> _core.Pipeline:
        if target == self._target:
            return self._native
        if not self._tracks:
            return self._native_on(target)
        if self._native.has_run():
            raise ValueError(
                "tracker: the frame is on another device or CUDA stream than the frames that its "
                "tracks are from, expected the same one, or a call to reset() first"
            )
        self._native, self._target = self._native_on(target), target
        return self._native

    def _route_clouds(self, scans: Scans) -> tuple[_core.Pipeline, Stream | None, Cuda | None]:
        """A sequence stays where its sweeps are. A cloud from elsewhere goes through the host."""
        names = (name or "points" for name in scans.points)
        cuda = cuda_for(self._backend, names, *scans.points.values())
        target = cuda.target if cuda else self._target
        native, target = self._sweeps or (self._native_for(target), target)
        if self._keeps_sweeps:
            self._sweeps = native, target
        return native, target, cuda if cuda and cuda.target == target else None

    def _cuda_for_tensors(self, tensors: dict[str, Duck]) -> Cuda | None:
        if not any_value_may_be_on_cuda(tensors):
            return None
        return cuda_for(self._backend, self._names, *map(tensors.get, self._names))

    def _route_tensors(
        self, given: Mapping[str, Duck]
    ) -> tuple[_core.Pipeline, dict[str, Duck], Cuda | None]:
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
    ) -> dict[str, Duck]:
        result = network(as_prepared_frame(fields, points, cuda))
        tensors = as_dict(require_mapping(result, "the network's result"), self._names)
        source = None if target is None else self._cuda_for_tensors(tensors)
        if target is None or source is None or source.target[0] != target[0]:
            return tensors
        reader = source if source.target == target else Cuda(None, *target)
        return on_device(tensors, self._names, reader)

    @staticmethod
    def _takes_no_tensors(tensors: object) -> TypeError:
        return TypeError(
            f"frame: type is {type(tensors).__name__}, but only an anchor, center or query head "
            "reads tensors; points go to run(points), several sensors' to run_clouds(clouds), and "
            "ready-made boxes go to run_boxes(boxes, scores, labels)"
        )

    def _cloud_context(
        self, scans: Scans, stamp_ns: SupportsIndex | None, pose: PoseLike | None
    ) -> FrameContext:
        if self._warns_of_no_pose and (pose is None or (stamp_ns is None and not scans.has_stamp)):
            self._warns_of_no_pose = False
            missing = "world_from_sensor" if pose is None else "stamp_ns"
            warnings.warn(
                f"preprocess.past_sweeps is set but a frame has no {missing}, so it is used alone",
                stacklevel=3,
            )
        return as_context(stamp_ns, pose)
