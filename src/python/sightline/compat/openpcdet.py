"""The functions of OpenPCDet's pcdet.ops.iou3d_nms.iou3d_nms_utils."""

import sightline
from sightline._arrays import Array

__all__ = [
    "boxes_aligned_iou3d_gpu",
    "boxes_iou3d_gpu",
    "boxes_iou_bev",
    "nms_gpu",
    "nms_normal_gpu",
]


def nms_gpu(
    boxes: Array, scores: Array, thresh: float, pre_maxsize: int | None = None, **kwargs: object
) -> tuple[Array, None]:
    """Kept indices by the IoU of rotated footprints.

    OpenPCDet passes its whole NMS config as `kwargs`, and reads none of it here.
    """
    return sightline.nms(boxes, scores, thresh, top_k=pre_maxsize), None


def nms_normal_gpu(
    boxes: Array, scores: Array, thresh: float, **kwargs: object
) -> tuple[Array, None]:
    """Kept indices by the IoU of footprints with yaw ignored."""
    return sightline.nms(boxes, scores, thresh, metric="iou_aligned"), None


def boxes_iou_bev(boxes_a: Array, boxes_b: Array) -> Array:
    """[N, M] IoU of rotated footprints."""
    return sightline.iou(boxes_a, boxes_b)


def boxes_iou3d_gpu(boxes_a: Array, boxes_b: Array) -> Array:
    """[N, M] IoU of volumes."""
    return sightline.iou(boxes_a, boxes_b, metric="iou_3d")


def boxes_aligned_iou3d_gpu(boxes_a: Array, boxes_b: Array) -> Array:
    """[N, 1] IoU of volumes, row by row."""
    return sightline.iou(boxes_a, boxes_b, metric="iou_3d", aligned=True)[:, None]
