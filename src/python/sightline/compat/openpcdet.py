"""The functions of OpenPCDet's iou3d_nms_utils and roiaware_pool3d_utils. z is a box's centre."""

from typing import cast

import sightline
from sightline._kinds import Array, ArrayOf, Duck, Kind
from sightline.compat._dialect import answer, beside, detached, shaped, zeros
from sightline.compat._inside import first_boxes, mark_pairs

__all__ = [
    "boxes_aligned_iou3d_gpu",
    "boxes_bev_iou_cpu",
    "boxes_iou3d_gpu",
    "boxes_iou_bev",
    "nms_gpu",
    "nms_normal_gpu",
    "paired_boxes_iou3d_gpu",
    "points_in_boxes_cpu",
    "points_in_boxes_gpu",
]

#: OpenPCDet widens a box on its four sides, and by more in the function that prepares its data.
_CPU_MARGIN = (1e-2, 1e-2, 0.0)
_GPU_MARGIN = (1e-5, 1e-5, 0.0)


def nms_gpu(
    boxes: ArrayOf[Kind],
    scores: Array,
    thresh: float,
    pre_maxsize: int | None = None,
    **kwargs: object,
) -> tuple[Kind, None]:
    """Kept indices by the IoU of rotated footprints.

    OpenPCDet passes its whole NMS config as `kwargs`, and reads none of it here.
    """
    return sightline.nms(boxes, scores, thresh, top_k=pre_maxsize), None


def nms_normal_gpu(
    boxes: ArrayOf[Kind], scores: Array, thresh: float, **kwargs: object
) -> tuple[Kind, None]:
    """Kept indices by the IoU of footprints with yaw ignored."""
    return sightline.nms(boxes, scores, thresh, metric="iou_aligned"), None


def boxes_iou_bev(boxes_a: ArrayOf[Kind], boxes_b: Array) -> Kind:
    """[N, M] IoU of rotated footprints."""
    return cast(Kind, sightline.iou(detached(boxes_a), detached(boxes_b)))


def boxes_bev_iou_cpu(boxes_a: Array, boxes_b: ArrayOf[Kind]) -> Kind:
    """As `boxes_iou_bev`, but `boxes_b` decides whether the result is a tensor."""
    return answer(boxes_iou_bev(beside(boxes_a, "boxes_a", boxes_b), boxes_b), boxes_b)


def boxes_iou3d_gpu(boxes_a: ArrayOf[Kind], boxes_b: Array) -> Kind:
    """[N, M] IoU of volumes, with gradients."""
    return sightline.iou(boxes_a, boxes_b, metric="iou_3d")


def paired_boxes_iou3d_gpu(boxes_a: ArrayOf[Kind], boxes_b: Array) -> Kind:
    """[N] IoU of volumes, row by row, with gradients."""
    return sightline.iou(boxes_a, boxes_b, metric="iou_3d", aligned=True)


def boxes_aligned_iou3d_gpu(boxes_a: ArrayOf[Kind], boxes_b: Array) -> Kind:
    """As `paired_boxes_iou3d_gpu`, but [N, 1]."""
    values: Duck = paired_boxes_iou3d_gpu(boxes_a, boxes_b)
    return cast(Kind, values[:, None])


def points_in_boxes_cpu(points: Array, boxes: ArrayOf[Kind]) -> Kind:
    """int32 [N, M]: 1 wherever one of N boxes holds one of M points.

    `boxes` decides whether the result is a tensor.
    """
    rows = shaped(boxes, "boxes", "N", 7)
    cloud = shaped(beside(points, "points", rows), "points", "M", 3)
    table = zeros((rows.shape[0], cloud.shape[0]), "int32", rows)
    mark_pairs(table.T, cloud, rows, _CPU_MARGIN)
    return answer(table, boxes)


def points_in_boxes_gpu(points: ArrayOf[Kind], boxes: Array) -> Kind:
    """int32 [B, M]: the first of the boxes [B, T, 7] that holds each point [B, M, 3], or -1."""
    clouds, rows = shaped(points, "points", "B", "M", 3), shaped(boxes, "boxes", "B", "T", 7)
    return answer(first_boxes(clouds, rows, _GPU_MARGIN), points)
