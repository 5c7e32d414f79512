"""The 3D box functions of mmcv.ops."""

import sightline
from sightline._arrays import Array

__all__ = ["boxes_iou3d", "boxes_overlap_bev", "nms3d", "nms3d_normal"]


def nms3d(boxes: Array, scores: Array, iou_threshold: float) -> Array:
    """Kept indices by the IoU of rotated footprints."""
    return sightline.nms(boxes, scores, iou_threshold)


def nms3d_normal(boxes: Array, scores: Array, iou_threshold: float) -> Array:
    """Kept indices by the IoU of footprints with yaw ignored."""
    return sightline.nms(boxes, scores, iou_threshold, metric="iou_aligned")


def boxes_iou3d(boxes_a: Array, boxes_b: Array) -> Array:
    """[N, M] IoU of volumes."""
    return sightline.iou(boxes_a, boxes_b, metric="iou_3d")


def boxes_overlap_bev(boxes_a: Array, boxes_b: Array) -> Array:
    """[N, M] shared footprint areas."""
    return sightline.overlap(boxes_a, boxes_b)
