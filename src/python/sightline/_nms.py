"""Exact greedy non-maximum suppression, and its mask."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from typing import Any, Generic, TypeAlias, cast

from numpy import ndarray

from sightline import _core
from sightline._arguments import as_number, wrong_type
from sightline._arrays import Candidates, as_boxes, as_candidates, as_labels, as_output, empty, like
from sightline._cuda import Cuda, cuda_for
from sightline._kinds import Array, ArrayOf, Duck, HostArray, Kind
from sightline._recording import is_recorded, operators

#: One count for every group, counts by label, or one count for each task.
GroupLimit: TypeAlias = int | Mapping[int, int] | Sequence[int]

_CANDIDATES = ("boxes", "scores", "labels")
#: The arguments of `nms` with their defaults, in the order that the extension reads them.
GREEDY_DEFAULTS: dict[str, object] = {
    "metric": "iou_bev", "threshold": None, "class_thresholds": None, "on_sight": None,
    "top_k": None, "max_keep": None, "strategy": "auto", "tasks": None, "task_thresholds": None,
    "top_k_per_group": None, "max_keep_per_group": None, "dropped_boxes_suppress": False,
    "max_center_distance": None, "separate_classes": None, "classes": None, "size_factors": None,
}  # fmt: skip


def greedy_options(function: str, threshold: float, given: dict[str, Any]) -> tuple[object, ...]:
    options = {**GREEDY_DEFAULTS, **given}  # Older versions of torch.compile cannot follow `|`.
    if len(options) != len(GREEDY_DEFAULTS):
        unknown = next(name for name in given if name not in GREEDY_DEFAULTS)
        raise TypeError(f"{function}() got an unexpected keyword argument '{unknown}'")
    options["threshold"] = threshold
    return tuple(options.values())


@dataclass(frozen=True, kw_only=True)
class OnSight:
    """Settings of the on_sight metric, in metres and radians.

    The defaults give DrivingSDK's results.
    """

    #: Where the rays start.
    sensor_x: float = 0.0
    sensor_y: float = 0.0
    #: The middle, from +x, of the sector whose boxes take no part in suppression.
    sector_direction: float = 0.0
    #: That sector's full width, from 0 (no sector) to 2π.
    sector_width: float = 2 * math.pi / 3
    #: The centres must be closer than this.
    max_distance: float = 5.0
    #: The headings must differ by less than this.
    max_heading_difference: float = 0.523598
    #: Takes that difference modulo 2π, so that 3.13 and -3.13 are close.
    wrap_heading: bool = False

    def __post_init__(self) -> None:
        """Holds plain floats and bools, whatever kind of scalar was given."""
        for field in fields(self):
            value = getattr(self, field.name)
            if field.type is bool and value not in (False, True):
                raise wrong_type(field.name, value, "True or False")
            plain = bool(value) if field.type is bool else as_number(value, field.name)
            object.__setattr__(self, field.name, plain)


def nms(
    boxes: ArrayOf[Kind],
    scores: Array,
    threshold: float,
    *,
    metric: str = "iou_bev",
    labels: Array | None = None,
    top_k: int | None = None,
    max_keep: int | None = None,
    strategy: str = "auto",
    backend: str | None = None,
    threads: int = 1,
    class_thresholds: Mapping[int, float] | None = None,
    on_sight: OnSight | None = None,
    tasks: Sequence[Sequence[int]] | None = None,
    task_thresholds: Sequence[float] | None = None,
    top_k_per_group: GroupLimit | None = None,
    max_keep_per_group: GroupLimit | None = None,
    dropped_boxes_suppress: bool = False,
    max_center_distance: float | None = None,
    separate_classes: Sequence[int] | None = None,
    classes: Sequence[int] | None = None,
    size_factors: Mapping[int, float] | None = None,
) -> Kind:
    """The int64 indices of the boxes that greedy NMS keeps, best first.

    Equal scores go by rising index. A box with a NaN score, or with a non-finite field or negative
    extent that the metric reads, is dropped; `explain_nms` counts those.

    Args:
        boxes: [N, 7]. float64 is rounded to float32, in map coordinates after taking off an origin.
        scores: [N].
        threshold: An IoU from 0 to 1 that a pair must exceed. For "circle" and "on_sight", a
            distance in metres (not squared) that it must stay under.
        metric: "iou_bev", "iou_3d", "iou_aligned", "circle" or "on_sight".
        labels: [N] integers. If given, only equal labels suppress each other.
        top_k: Only this many of the best valid boxes enter NMS.
        max_keep: At most this many are returned.
        strategy: "auto", "grid" or "mask". All give the same result.
        backend: One of `available_backends()`. None is "cuda" for CUDA arrays, otherwise "cpu".
        threads: For the mask strategy. The grid runs a frame on one thread; see `nms_batch`.
        class_thresholds: Replaces `threshold` for these labels.
        on_sight: Settings of that metric, and an error with any other.
        tasks: Lists of labels, as of CenterPoint's tasks. The labels of a list suppress each other,
            and one that is in none only itself.
        task_thresholds: One for each task, in place of `threshold`.
        top_k_per_group: As `top_k` and before it, within each class or task: one count for all,
            counts by label, or one for each task.
        max_keep_per_group: Likewise for `max_keep`.
        dropped_boxes_suppress: Any better box suppresses, even a dropped one, as in Autoware.
        max_center_distance: Boxes whose centres are farther apart, in metres, are no pair.
        separate_classes: NMS is across classes, but these labels pair only with their own.
        classes: Only these labels take part. Other valid boxes are kept, whatever the limits.
        size_factors: Multiplies the extents of these labels for the IoU, as BEVDet does. For NMS
            across classes, put all labels into one of `tasks`.
    """
    options = (
        metric, threshold, class_thresholds, on_sight, top_k, max_keep, strategy, tasks,
        task_thresholds, top_k_per_group, max_keep_per_group, dropped_boxes_suppress,
        max_center_distance, separate_classes, classes, size_factors,
    )  # fmt: skip
    if type(boxes) is ndarray:
        plain: Kind | None = _core.nms_if_plain(boxes, scores, labels, options, backend, threads)
        if plain is not None:
            return plain
    elif is_recorded(boxes):
        named = dict(zip(GREEDY_DEFAULTS, options, strict=True))
        recorded: Kind = operators().nms(
            boxes, scores, labels=labels, backend=backend, threads=threads, **named
        )
        return recorded
    cuda = cuda_for(backend, _CANDIDATES, boxes, scores, labels)
    candidates = as_candidates(boxes, scores, labels, cuda)
    kept = _core.nms(candidates, options, cuda.target if cuda else backend, threads)
    return like(kept, boxes, cuda)


@dataclass(frozen=True, eq=False)
class NmsResult(Generic[Kind]):
    """What became of each box. The four counts and len(kept) add up to N."""

    #: What `nms` returns.
    kept: Kind
    #: For each box, the index of the best kept box that suppresses it, or -1.
    suppressed_by: Kind
    invalid: int
    beyond_top_k: int
    beyond_max_keep: int
    suppressed: int


def explain_nms(
    boxes: ArrayOf[Kind],
    scores: Array,
    threshold: float,
    *,
    metric: str = "iou_bev",
    labels: Array | None = None,
    top_k: int | None = None,
    max_keep: int | None = None,
    strategy: str = "auto",
    backend: str | None = None,
    threads: int = 1,
    class_thresholds: Mapping[int, float] | None = None,
    on_sight: OnSight | None = None,
    tasks: Sequence[Sequence[int]] | None = None,
    task_thresholds: Sequence[float] | None = None,
    top_k_per_group: GroupLimit | None = None,
    max_keep_per_group: GroupLimit | None = None,
    dropped_boxes_suppress: bool = False,
    max_center_distance: float | None = None,
    separate_classes: Sequence[int] | None = None,
    classes: Sequence[int] | None = None,
    size_factors: Mapping[int, float] | None = None,
) -> NmsResult[Kind]:
    """`nms`, with the kept box that removed each suppressed one, and counts of what was dropped."""
    options = (
        metric, threshold, class_thresholds, on_sight, top_k, max_keep, strategy, tasks,
        task_thresholds, top_k_per_group, max_keep_per_group, dropped_boxes_suppress,
        max_center_distance, separate_classes, classes, size_factors,
    )  # fmt: skip
    cuda = cuda_for(backend, _CANDIDATES, boxes, scores, labels)
    candidates = as_candidates(boxes, scores, labels, cuda)
    target = cuda.target if cuda else backend
    kept, suppressed_by, *counts = _core.explain_nms(candidates, options, target, threads)
    return NmsResult(like(kept, boxes, cuda), like(suppressed_by, boxes, cuda), *counts)


def _as_frame(
    number: int, boxes: Array, scores: Array, labels: Array | None, cuda: Cuda | None
) -> Candidates:
    try:
        return as_candidates(boxes, scores, labels, cuda)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"frame {number}: {error}") from None


def _frames_of(boxes: Duck, scores: Duck, labels: Duck) -> list[tuple[Duck, Duck, Duck]]:
    for name, values in (("scores", scores), ("labels", labels)):
        if values is not None and len(values) != len(boxes):
            raise ValueError(f"{name}: there are {len(values)} frames, but boxes has {len(boxes)}")
    return [
        (boxes[frame], scores[frame], None if labels is None else labels[frame])
        for frame in range(len(boxes))
    ]


def nms_batch(
    boxes: Sequence[ArrayOf[Kind]] | Kind | HostArray,
    scores: Sequence[Array] | Array,
    threshold: float,
    *,
    metric: str = "iou_bev",
    labels: Sequence[Array] | Array | None = None,
    top_k: int | None = None,
    max_keep: int | None = None,
    strategy: str = "auto",
    backend: str | None = None,
    threads: int = 1,
    class_thresholds: Mapping[int, float] | None = None,
    on_sight: OnSight | None = None,
    tasks: Sequence[Sequence[int]] | None = None,
    task_thresholds: Sequence[float] | None = None,
    top_k_per_group: GroupLimit | None = None,
    max_keep_per_group: GroupLimit | None = None,
    dropped_boxes_suppress: bool = False,
    max_center_distance: float | None = None,
    separate_classes: Sequence[int] | None = None,
    classes: Sequence[int] | None = None,
    size_factors: Mapping[int, float] | None = None,
) -> list[Kind]:
    """`nms` of separate frames, spread over `threads`: a list of each frame's kept indices.

    `boxes`, `scores` and `labels` have an entry for each frame: lists, or [B, N, ...] arrays.
    """
    options = (
        metric, threshold, class_thresholds, on_sight, top_k, max_keep, strategy, tasks,
        task_thresholds, top_k_per_group, max_keep_per_group, dropped_boxes_suppress,
        max_center_distance, separate_classes, classes, size_factors,
    )  # fmt: skip
    given = _frames_of(boxes, scores, labels)
    names = (f"{name}[{frame}]" for frame in range(len(given)) for name in _CANDIDATES)
    cuda = cuda_for(backend, names, *chain.from_iterable(given))
    frames = [_as_frame(number, *frame, cuda) for number, frame in enumerate(given)]
    kept = _core.nms_batch(frames, options, cuda.target if cuda else backend, threads)
    return [like(indices, frame[0], cuda) for indices, frame in zip(kept, given, strict=True)]


def suppression_mask(
    boxes: ArrayOf[Kind],
    threshold: float,
    *,
    metric: str,
    out: Array | None = None,
    backend: str | None = None,
    labels: Array | None = None,
    threads: int = 1,
    class_thresholds: Mapping[int, float] | None = None,
    on_sight: OnSight | None = None,
) -> Kind:
    """int16 [N, N rounded up to 16]: 0 where two boxes suppress each other, otherwise 1.

    The diagonal, the padding, and the row and column of an invalid box are 1. `out`, if given, is
    a C-contiguous array of that type and shape, where the boxes are; it is filled and returned.
    The other arguments are those of `nms`.
    """
    rule = metric, threshold, class_thresholds, on_sight
    cuda = cuda_for(backend, ("boxes", "labels", "out"), boxes, labels, out)
    rows, origin = as_boxes(boxes, cuda)
    classes = as_labels(labels, cuda)
    count = rows.shape[0]
    shape = (count, _core.mask_row_length(count))
    mask = empty(shape, "int16", cuda) if out is None else as_output(out, cuda)
    target = cuda.target if cuda else backend
    _core.suppression_mask(rows, origin, classes, mask, rule, target, threads)
    return like(mask, boxes, cuda) if out is None or cuda else cast(Kind, out)
