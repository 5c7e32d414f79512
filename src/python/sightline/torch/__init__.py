"""NMS, IoU, voxels and points in boxes as torch operators, to compile, export and trace.

The functions have the arguments of those in `sightline`. Importing this module registers the
operators as `torch.ops.sightline`, which a process needs before it loads a saved graph.
"""

import sightline
from sightline.torch._compiler import skip_numpy_code
from sightline.torch._inside import point_box_pairs, points_in_boxes
from sightline.torch._iou import iou, overlap
from sightline.torch._nms import nms
from sightline.torch._points import voxelize, voxelize_dynamic

__all__ = [
    "iou",
    "nms",
    "overlap",
    "point_box_pairs",
    "points_in_boxes",
    "voxelize",
    "voxelize_dynamic",
]

skip_numpy_code({getattr(sightline, name) for name in __all__})
