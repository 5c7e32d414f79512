"""The NMS functions of Ascend DrivingSDK."""

import sightline
from sightline._kinds import Array, ArrayOf, Kind


def _one_of(threshold: float | None, iou_threshold: float | None) -> float:
    """DrivingSDK calls the third argument `iou_threshold` in two of its three functions."""
    given = [value for value in (threshold, iou_threshold) if value is not None]
    if len(given) != 1:
        raise TypeError("expected either threshold or iou_threshold")
    return given[0]


def nms3d(
    boxes: ArrayOf[Kind],
    scores: Array,
    threshold: float | None = None,
    *,
    iou_threshold: float | None = None,
) -> Kind:
    """Kept indices by the IoU of rotated footprints."""
    return sightline.nms(boxes, scores, _one_of(threshold, iou_threshold))


def nms3d_normal(
    boxes: ArrayOf[Kind],
    scores: Array,
    threshold: float | None = None,
    *,
    iou_threshold: float | None = None,
) -> Kind:
    """Kept indices by the IoU of footprints with yaw ignored."""
    return sightline.nms(boxes, scores, _one_of(threshold, iou_threshold), metric="iou_aligned")


def nms3d_on_sight(boxes: ArrayOf[Kind], scores: Array, threshold: float) -> Kind:
    """Kept indices by distance from a common ray. DrivingSDK squares the threshold, so its sign
    does not count."""
    return sightline.nms(boxes, scores, abs(threshold), metric="on_sight")


npu_nms3d = nms3d
npu_nms3d_normal = nms3d_normal
npu_nms3d_on_sight = nms3d_on_sight
