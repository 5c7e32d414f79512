"""The NMS and overlap functions of Ascend DrivingSDK."""

from sightline.compat.mx_driving import detection
from sightline.compat.mx_driving._iou import (
    boxes_iou_bev,
    boxes_overlap_bev,
    npu_boxes_overlap_bev,
    npu_rotated_iou,
    npu_rotated_overlaps,
)
from sightline.compat.mx_driving._nms import (
    nms3d,
    nms3d_normal,
    nms3d_on_sight,
    npu_nms3d,
    npu_nms3d_normal,
    npu_nms3d_on_sight,
)

__all__ = [
    "boxes_iou_bev",
    "boxes_overlap_bev",
    "detection",
    "nms3d",
    "nms3d_normal",
    "nms3d_on_sight",
    "npu_boxes_overlap_bev",
    "npu_nms3d",
    "npu_nms3d_normal",
    "npu_nms3d_on_sight",
    "npu_rotated_iou",
    "npu_rotated_overlaps",
]
