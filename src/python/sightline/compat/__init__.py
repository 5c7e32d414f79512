"""Other libraries' NMS and IoU functions, so that one changed import replaces a CUDA or NPU build.

    from sightline.compat import mx_driving
    from sightline.compat.mmcv import nms3d
    from sightline.compat import openpcdet as iou3d_nms_utils

CUDA tensors stay on their GPU. Those of other devices go through the host, and back.
"""

from sightline.compat import mmcv, mx_driving, openpcdet

__all__ = ["mmcv", "mx_driving", "openpcdet"]
