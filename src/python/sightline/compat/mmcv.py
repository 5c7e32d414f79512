"""The box and voxel operators of mmcv.ops, as of mmcv 2.

`Voxelization`, the torch module, is here too. Naming it imports torch.
"""

import math
from importlib import import_module
from typing import cast

import sightline
from sightline._cuda import is_tensor
from sightline._iou import iou_forward
from sightline._kinds import Array, ArrayOf, Duck, Kind
from sightline._recording import is_recorded, operators
from sightline.compat._dialect import (
    answer,
    beside,
    detached,
    frames,
    in_type_of,
    library,
    shaped,
    widened,
    zeros,
)
from sightline.compat._inside import first_boxes, mark_pairs
from sightline.compat._layouts import from_bottom_z, from_centres, from_corners
from sightline.compat._voxels import voxelization

__all__ = [
    "box_iou_rotated",
    "boxes_iou3d",
    "boxes_iou_bev",
    "boxes_overlap_bev",
    "diff_iou_rotated_2d",
    "diff_iou_rotated_3d",
    "nms",
    "nms3d",
    "nms3d_normal",
    "nms_bev",
    "nms_normal_bev",
    "nms_rotated",
    "points_in_boxes_all",
    "points_in_boxes_cpu",
    "points_in_boxes_part",
    "voxelization",
]

#: A point on the top or bottom face is inside, and one on a side is not.
_OPEN_SIDES = (-1e-30, -1e-30, 0.0)


def __getattr__(name: str) -> Duck:
    if name != "Voxelization":
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    # With an import statement, users' type checkers would read all of torch.
    return import_module("sightline.compat._voxel_layer").Voxelization


def nms3d(boxes: ArrayOf[Kind], scores: Array, iou_threshold: float) -> Kind:
    """Kept indices by the IoU of rotated footprints."""
    return sightline.nms(boxes, scores, iou_threshold)


def nms3d_normal(boxes: ArrayOf[Kind], scores: Array, iou_threshold: float) -> Kind:
    """Kept indices by the IoU of footprints with yaw ignored."""
    return sightline.nms(boxes, scores, iou_threshold, metric="iou_aligned")


def _with_scores(rows: Duck, scores: Duck, kept: Duck, model: Duck) -> tuple[Duck, Duck]:
    table = library(rows).hstack([rows[kept], scores[kept][:, None]])
    return answer(table, model), answer(kept, model)


def nms(
    boxes: ArrayOf[Kind],
    scores: Array,
    iou_threshold: float,
    offset: int = 0,
    score_threshold: float = 0,
    max_num: int = -1,
) -> tuple[Kind, Kind]:
    """The kept boxes with their scores, [K, 5], and their indices.

    Boxes are [N, 4]: x1, y1, x2, y2. `offset` is added to each width and height. `score_threshold`
    and `max_num` count only if they are positive.
    """
    if offset not in (0, 1):
        raise ValueError(f"offset is {offset}, expected 0 or 1")
    rows = shaped(boxes, "boxes", "N", 4)
    values = ranked = beside(scores, "scores", rows)
    if score_threshold > 0:  # NMS drops a box whose score is NaN.
        ranked = library(rows).where(values > score_threshold, widened(values), math.nan)
    kept = sightline.nms(
        from_corners(rows, None, offset),
        ranked,
        iou_threshold,
        metric="iou_aligned",
        max_keep=max_num if max_num > 0 else None,
    )
    return _with_scores(rows, values, kept, boxes)


def nms_rotated(
    dets: ArrayOf[Kind],
    scores: Array,
    iou_threshold: float,
    labels: Array | None = None,
    clockwise: bool = True,
) -> tuple[Kind, Kind | None]:
    """The kept boxes with their scores, [K, 6], and their indices. No boxes give (dets, None).

    Boxes are [N, 5]: x, y, width, height and angle. `clockwise` is meant for an image, whose y
    points down, so it is our yaw. `labels` has no effect, as in mmcv's CPU and CUDA kernels.
    """
    rows = shaped(dets, "dets", "N", 5)
    if not is_recorded(rows) and rows.shape[0] == 0:
        return cast(Kind, dets), None
    values = beside(scores, "scores", rows)
    kept = sightline.nms(from_centres(rows, 1 if clockwise else -1), values, iou_threshold)
    return _with_scores(rows, values, kept, dets)


def nms_bev(
    boxes: ArrayOf[Kind],
    scores: Array,
    thresh: float,
    pre_max_size: int | None = None,
    post_max_size: int | None = None,
) -> Kind:
    """Kept indices. Boxes are [N, 5]: x1, y1, x2, y2 of the unturned box, and its yaw."""
    ours = from_corners(shaped(boxes, "boxes", "N", 5))
    values = beside(scores, "scores", ours)
    kept = sightline.nms(ours, values, thresh, top_k=pre_max_size, max_keep=post_max_size)
    return answer(kept, boxes)


def nms_normal_bev(boxes: ArrayOf[Kind], scores: Array, thresh: float) -> Kind:
    """As `nms_bev`, with yaw ignored."""
    ours = from_corners(shaped(boxes, "boxes", "N", 5), None)
    kept = sightline.nms(ours, beside(scores, "scores", ours), thresh, metric="iou_aligned")
    return answer(kept, boxes)


def boxes_iou3d(boxes_a: ArrayOf[Kind], boxes_b: Array) -> Kind:
    """[N, M] IoU of volumes, with gradients. z is the centre."""
    return sightline.iou(boxes_a, boxes_b, metric="iou_3d")


def boxes_overlap_bev(boxes_a: ArrayOf[Kind], boxes_b: Array) -> Kind:
    """[N, M] shared footprint areas."""
    return cast(Kind, sightline.overlap(detached(boxes_a), detached(boxes_b)))


def boxes_iou_bev(boxes_a: ArrayOf[Kind], boxes_b: Array) -> Kind:
    """[N, M] IoU of boxes as in `nms_bev`."""
    a, b = (shaped(detached(x), n, "N", 5) for x, n in ((boxes_a, "boxes_a"), (boxes_b, "boxes_b")))
    return answer(in_type_of(sightline.iou(from_corners(a), from_corners(b)), a), boxes_a)


def box_iou_rotated(
    bboxes1: ArrayOf[Kind],
    bboxes2: Array,
    mode: str = "iou",
    aligned: bool = False,
    clockwise: bool = True,
) -> Kind:
    """[N, M] IoU of boxes as in `nms_rotated`, or [N] if aligned.

    With the mode "iof", the shared area is divided by that of the first box.
    """
    if mode not in ("iou", "iof"):
        raise ValueError(f"mode is '{mode}', expected 'iou' or 'iof'")
    rows = shaped(detached(bboxes1), "bboxes1", "N", 5)
    others = shaped(detached(bboxes2), "bboxes2", "M", 5)
    a, b = (from_centres(x, 1 if clockwise else -1) for x in (rows, others))
    values: Duck = (sightline.iou if mode == "iou" else sightline.overlap)(a, b, aligned=aligned)
    if mode == "iof":
        areas = a[:, 3] * a[:, 4]
        divisors = areas + (areas == 0)
        values = (values / (divisors if aligned else divisors[:, None])).clip(max=1)
    return answer(in_type_of(values, rows), bboxes1)


def _batched_iou(a: Duck, b: Duck, metric: str, names: str) -> Duck:
    """[B, N] from two [B, N, 7], in float64 if either is."""
    if not is_recorded(a) and tuple(a.shape) != tuple(b.shape):
        raise ValueError(
            f"{names}: B and N are {list(a.shape[:2])} and {list(b.shape[:2])}, expected the same"
        )
    pairs = a.reshape(-1, 7), b.reshape(-1, 7)
    if is_tensor(a):
        return operators().iou(*pairs, metric=metric, aligned=True).reshape(a.shape[:2])
    return iou_forward(*pairs, metric, aligned=True, overlap_only=False).reshape(a.shape[:2])


def diff_iou_rotated_2d(box1: ArrayOf[Kind], box2: Array) -> Kind:
    """[B, N] IoU, with gradients, of two [B, N, 5]: x, y, width, height and yaw."""
    a, b = shaped(box1, "box1", "B", "N", 5), shaped(box2, "box2", "B", "N", 5)
    values = _batched_iou(from_centres(a), from_centres(b), "iou_bev", "box1 and box2")
    return answer(values, box1)


def diff_iou_rotated_3d(box3d1: ArrayOf[Kind], box3d2: Array) -> Kind:
    """[B, N] IoU of volumes, with gradients, of two [B, N, 7]. z is the centre."""
    a, b = shaped(box3d1, "box3d1", "B", "N", 7), shaped(box3d2, "box3d2", "B", "N", 7)
    return answer(_batched_iou(a, b, "iou_3d", "box3d1 and box3d2"), box3d1)


def _points_and_boxes(points: Duck, boxes: Duck) -> tuple[Duck, Duck]:
    clouds = shaped(points, "points", "B", "M", 3)
    return clouds, from_bottom_z(shaped(detached(boxes), "boxes", "B", "T", 7))


def points_in_boxes_part(points: ArrayOf[Kind], boxes: Array) -> Kind:
    """int32 [B, M]: the first box that holds each point, or -1.

    Points are [B, M, 3]. Boxes are [B, T, 7], and their z is the bottom.
    """
    return answer(first_boxes(*_points_and_boxes(points, boxes), _OPEN_SIDES), points)


def points_in_boxes_all(points: ArrayOf[Kind], boxes: Array) -> Kind:
    """As `points_in_boxes_part`, but int32 [B, M, T]: 1 wherever the box holds the point."""
    clouds, ours = _points_and_boxes(points, boxes)
    table = zeros((clouds.shape[0], clouds.shape[1], ours.shape[1]), "int32", clouds)
    for index, frame in enumerate(frames(clouds, ours, "points and boxes")):
        mark_pairs(table[index], *frame, _OPEN_SIDES)
    return answer(table, points)


points_in_boxes_cpu = points_in_boxes_all
