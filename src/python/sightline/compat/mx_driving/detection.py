"""The names of mx_driving.detection. Those that Sightline lacks raise when they are called."""

from sightline.compat._missing import missing_operator
from sightline.compat.mx_driving._iou import (
    boxes_overlap_bev,
    npu_boxes_overlap_bev,
    npu_rotated_iou,
    npu_rotated_overlaps,
)
from sightline.compat.mx_driving._nms import nms3d, nms3d_normal, npu_nms3d, npu_nms3d_normal

__all__ = [
    "border_align",
    "box_iou_quadri",
    "boxes_overlap_bev",
    "nms3d",
    "nms3d_normal",
    "npu_boxes_overlap_bev",
    "npu_nms3d",
    "npu_nms3d_normal",
    "npu_rotated_iou",
    "npu_rotated_overlaps",
    "pixel_group",
    "roi_align_rotated",
    "roiaware_pool3d",
]

border_align = missing_operator("mx_driving", "border_align")
box_iou_quadri = missing_operator("mx_driving", "box_iou_quadri")
pixel_group = missing_operator("mx_driving", "pixel_group")
roi_align_rotated = missing_operator("mx_driving", "roi_align_rotated")
roiaware_pool3d = missing_operator("mx_driving", "roiaware_pool3d")
