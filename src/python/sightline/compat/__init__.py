"""Other libraries' box and voxel operators, with their names, conventions and return shapes.

`install` puts them in place of mmcv's or OpenPCDet's extensions. They can also be imported:

    from sightline.compat import mx_driving
    from sightline.compat.mmcv import nms3d
    from sightline.compat import openpcdet as iou3d_nms_utils

They take NumPy arrays as well as tensors, and answer on the tensors' device.
"""

from sightline.compat import mmcv, mx_driving, openpcdet
from sightline.compat._install import install

__all__ = ["install", "mmcv", "mx_driving", "openpcdet"]
