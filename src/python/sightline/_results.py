"""What a Pipeline returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, cast

import numpy as np

from sightline._arguments import wrong_type
from sightline._arrays import like, on_host
from sightline._columns import Extras, take
from sightline._cuda import Cuda, library_of, on_device_of
from sightline._detector import DetectorFacts
from sightline._html import html_table
from sightline._kinds import Array, Duck, HostArray, Kind
from sightline._pose import Pose, from_lists

_COLUMNS = ("boxes", "scores", "labels", "candidate_indices")
_POINT_COLUMNS = ("point_ground", "point_clusters")
#: The default of a column that no table lacks once it is made.
_FILLED_IN: Any = None
_SHOWN_ROWS = 30
_new, _set = object.__new__, object.__setattr__


@dataclass(frozen=True, eq=False)
class Detections(Generic[Kind]):
    """One frame's table of boxes: a Pipeline's, best first, or a file's, or your own.

    A Pipeline's arrays are new, so later frames do not change them.
    """

    #: [N, 7] of float32. In map coordinates, where that would move a centre by over 1 mm, float64.
    boxes: Kind
    #: float32 [N].
    scores: Kind
    #: int32 [N]: indices into `classes`. Without them, each is 0 and `has_labels` is False.
    labels: Kind = _FILLED_IN
    #: int64 [N]: each box's index among the caller's boxes, the head's proposals or a file's rows.
    #: By default they count from 0. A box that a tracker has predicted has -1.
    candidate_indices: Kind = _FILLED_IN
    #: Further [N] columns by name, such as "vx" or "track_id". A head's are float32, and the
    #: caller's keep their kind and type. A file's text is a NumPy array of str objects.
    extras: dict[str, Kind | HostArray] = field(default_factory=dict)
    #: How many boxes a Pipeline considered, every anchor or peak included.
    candidate_count: int = 0
    #: How many points and boxes it lost, by cause.
    dropped: dict[str, int] = field(default_factory=dict)
    #: Seconds, in the order in which its stages ran.
    stage_times: dict[str, float] = field(default_factory=dict)
    #: The name of each label. Empty if the labels are only numbers.
    classes: Sequence[str] = ()
    #: False if the labels were filled in, as for a file that has none.
    has_labels: bool = True
    #: True if the labels are a CSV's numbers. A Pipeline then takes 2 for its class named "2".
    numbers_may_be_names: bool = field(default=False, repr=False)
    #: The frame's, as they were given or as a JSON file has them.
    stamp_ns: int | None = None
    world_from_sensor: Pose | None = None
    #: A JSON file's name for the coordinate frame of the boxes.
    frame_id: str = ""
    #: The frame that the boxes lie in and the classes that their detector can give, if they came
    #: from a Pipeline or from a run's folder. `evaluate` and `draw` go by it.
    detector: DetectorFacts | None = field(default=None, repr=False)
    #: With `keep_candidates=True`, the table that `candidate_indices` points into: all ready-made
    #: boxes, or those of a network's that enter NMS.
    candidates: "Detections[Kind] | None" = field(default=None, repr=False)
    #: With it, those of them that passed the filter and were not kept.
    removed: "Detections[Kind] | None" = field(default=None, repr=False)
    #: bool [P], from the obstacle head: whether each point that was passed belongs to the ground.
    #: Several scans follow each other in the order of the config's sensors.
    point_ground: Kind | None = field(default=None, repr=False)
    #: int32 [P], from that head: the candidate index of the box that each point belongs to, or -1.
    point_clusters: Kind | None = field(default=None, repr=False)

    #: Indexing gives tables, so it must not stand in for iteration.
    __iter__: ClassVar[None] = None

    def __post_init__(self) -> None:
        if self.labels is None:
            zeros = like(np.zeros(len(self), np.int32), self.boxes)
            vars(self).update(labels=zeros, has_labels=False)
        if self.candidate_indices is None:
            vars(self).update(candidate_indices=like(np.arange(len(self)), self.boxes))

    def __len__(self) -> int:
        boxes: Duck = self.boxes
        return len(boxes)

    def __getitem__(self, rows: slice | Array) -> "Detections[Kind]":
        """The rows that a mask, a slice or indices choose, with every column, in new arrays."""
        key: Duck = rows if isinstance(rows, slice | list | tuple) else on_host(rows, "rows")
        chosen = np.arange(len(self))[key]
        if chosen.ndim != 1:
            raise wrong_type("rows", rows, "a mask, a slice or a list of indices")
        columns = {name: take(getattr(self, name), chosen, name) for name in _COLUMNS}
        extras = {name: take(values, chosen, name) for name, values in self.extras.items()}
        return replace(self, **columns, extras=extras)

    def _repr_html_(self) -> str:
        """The first rows, for a notebook."""
        shown = self[:_SHOWN_ROWS]
        fields = ("x", "y", "z", "dx", "dy", "dz", "yaw")
        columns: list[tuple[str, Duck]] = [
            *zip(fields, on_host(shown.boxes, "boxes").T, strict=False),
            ("score", shown.scores),
        ]
        if self.has_labels:
            names = dict(enumerate(self.classes))
            labels = on_host(shown.labels, "labels").tolist()
            columns.append(("label", np.array([names.get(k, k) for k in labels], object)))
        footer = f"{len(self)} box" + ("" if len(self) == 1 else "es")
        if len(shown) < len(self):
            footer = f"The first {len(shown)} of {footer}"
        return html_table([*columns, *shown.extras.items()], footer)

    @property
    def point_rows(self) -> Kind | None:
        """int32 [P]: the row of each point's box, or -1 if this table has none for it."""
        if self.point_clusters is None:
            return None
        clusters = on_host(self.point_clusters, "point_clusters")
        indices = on_host(self.candidate_indices, "candidate_indices")
        rows = np.full(max(clusters.max(initial=-1), indices.max(initial=-1)) + 2, -1, np.int32)
        rows[indices] = np.arange(len(self))
        rows[-1] = -1  # A tracker's predicted boxes have that index too.
        return like(rows[clusters], self.point_clusters)

    @property
    def velocity(self) -> Kind | None:
        """[N, 2]: the extras "vx" and "vy". None if the table lacks them."""
        if "vx" not in self.extras or "vy" not in self.extras:
            return None
        parts = self.extras["vx"], self.extras["vy"]
        if type(parts[0]) is type(parts[1]) is type(self.boxes) and library_of(self.boxes):
            with on_device_of(self.boxes):
                return cast(Kind, library_of(self.boxes).stack(parts, 1))
        return like(np.stack([on_host(part, "velocity") for part in parts], 1), self.boxes)


def as_detections(
    detector: DetectorFacts | None,
    fields: dict[str, Any],
    model: Duck,
    cuda: Cuda | None = None,
    given: Extras | None = None,
) -> Detections[Duck]:
    """Its arrays are of the kind of `model`, but the `given` extras keep their own."""
    fields["detector"] = detector
    if type(model) is not np.ndarray or given is not None:
        for name in _COLUMNS:
            fields[name] = like(fields[name], model, cuda)
        for name in _POINT_COLUMNS:
            if name in fields:
                fields[name] = like(fields[name], model, cuda)
        extras = fields["extras"]
        for name, values in extras.items():
            if given is not None and name in given:
                extras[name] = given.restore(name, values)
            else:
                extras[name] = like(values, model, cuda)
    if "world_from_sensor" in fields:
        fields["world_from_sensor"] = from_lists(fields["world_from_sensor"])
        fields["detector"] = detector and detector.of_result(fields["world_from_sensor"])
    if "candidates" in fields:
        for name in ("candidates", "removed"):
            table = fields[name] | {"classes": fields["classes"], "dropped": {}, "stage_times": {}}
            fields[name] = as_detections(detector, table, model, cuda, given)
    # A frozen dataclass's own __init__ would double the cost of a call.
    detections: Detections[Duck] = _new(Detections)
    _set(detections, "__dict__", fields)
    return detections
