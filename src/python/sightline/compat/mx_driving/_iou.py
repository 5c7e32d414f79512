"""The overlap functions of Ascend DrivingSDK. As there, none has a gradient."""

import math

import sightline
from sightline._kinds import Array, ArrayOf, Duck, Kind
from sightline.compat._dialect import (
    answer,
    beside,
    detached,
    frames,
    in_type_of,
    shaped,
    stacked,
    width,
)
from sightline.compat._layouts import from_centres, from_corners
from sightline.compat.openpcdet import boxes_iou_bev as boxes_iou_bev


def boxes_overlap_bev(boxes_a: ArrayOf[Kind], boxes_b: Array) -> Kind:
    """[N, M] shared footprint areas.

    Boxes are [N, 7], or else [N, 5]: x1, y1, x2, y2 of the unturned box, and minus its yaw.
    """
    a = shaped(detached(boxes_a), "boxes_a", "N", "5 or 7")
    b = beside(detached(boxes_b), "boxes_b", a)
    if width(a) == 5:
        a, b = from_corners(a, -1), from_corners(shaped(b, "boxes_b", "M", 5), -1)
    return answer(sightline.overlap(a, b), boxes_a)


npu_boxes_overlap_bev = boxes_overlap_bev


def _all_pairs(measure: Duck, boxes: ArrayOf[Kind], query_boxes: Array, trans: bool) -> Kind:
    rows = shaped(detached(boxes), "boxes", "B", "N", 5)
    queries = shaped(detached(query_boxes), "query_boxes", "B", "K", 5)
    a, b = ((from_corners if trans else from_centres)(x, math.pi / 180) for x in (rows, queries))
    found = [measure(*frame) for frame in frames(a, b, "boxes and query_boxes")]
    values = stacked(found, (a.shape[1], b.shape[1]), "float32", a)
    return answer(in_type_of(values, rows), boxes)


def npu_rotated_overlaps(self: ArrayOf[Kind], query_boxes: Array, trans: bool = False) -> Kind:
    """[B, N, K] shared areas of boxes [B, N, 5] and [B, K, 5].

    A box is x, y, width and height, or with `trans` x1, y1, x2 and y2, and then its yaw in degrees.
    """
    return _all_pairs(sightline.overlap, self, query_boxes, trans)


def npu_rotated_iou(
    boxes: ArrayOf[Kind],
    query_boxes: Array,
    trans: bool = False,
    mode: int = 0,
    is_cross: bool = True,
    v_threshold: float = 0.0,
    e_threshold: float = 0.0,
) -> Kind:
    """As `npu_rotated_overlaps`, but the IoU. The thresholds are slack, and are not read."""
    if mode != 0 or not is_cross:  # CANN's reference does not define the other results.
        raise NotImplementedError(
            f"npu_rotated_iou: mode is {mode} and is_cross is {is_cross}, expected 0 and True"
        )
    return _all_pairs(sightline.iou, boxes, query_boxes, trans)
