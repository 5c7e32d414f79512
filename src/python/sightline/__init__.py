"""Everything around the network in a 3D object detector.

Boxes are [N, 7] rows of x, y, z, dx, dy, dz, yaw: the centre, the full extents in metres, and the
heading in radians, counter-clockwise from +x. Functions take NumPy arrays, torch tensors and
CUDA arrays, and answer in kind, on the same device. They copy no float32 or float16 input, and
release the GIL.
"""

from sightline import convert, ops
from sightline._check import check_port
from sightline._check.report import PortCheck, StageCheck
from sightline._clouds import PointCloud, read_cloud
from sightline._core import available_backends, cpu_instruction_set
from sightline._core import version as _version
from sightline._evaluation import ClassScore, Scores, evaluate
from sightline._fusion import Fusion
from sightline._import import import_config
from sightline._inside import point_box_pairs, points_in_boxes
from sightline._iou import iou, overlap
from sightline._nms import NmsResult, OnSight, explain_nms, nms, nms_batch, suppression_mask
from sightline._nms_variants import VotedBoxes, soft_nms, vote_nms
from sightline._picture import draw
from sightline._pipeline import Pipeline
from sightline._pose import Pose
from sightline._prepared import PreparedFrame
from sightline._results import Detections
from sightline._scans import Scan, SensorInfo, Twist
from sightline._tables import read_boxes, write_boxes
from sightline._track_files import write_kitti_tracks, write_nuscenes_tracks
from sightline._tracker import Tracker
from sightline._tuning import Tuning, tune
from sightline._voxels import PillarScatter, voxelize, voxelize_dynamic

__version__ = _version()

__all__ = [
    "ClassScore",
    "Detections",
    "Fusion",
    "NmsResult",
    "OnSight",
    "PillarScatter",
    "Pipeline",
    "PointCloud",
    "PortCheck",
    "Pose",
    "PreparedFrame",
    "Scan",
    "Scores",
    "SensorInfo",
    "StageCheck",
    "Tracker",
    "Tuning",
    "Twist",
    "VotedBoxes",
    "available_backends",
    "check_port",
    "convert",
    "cpu_instruction_set",
    "draw",
    "evaluate",
    "explain_nms",
    "import_config",
    "iou",
    "nms",
    "nms_batch",
    "ops",
    "overlap",
    "point_box_pairs",
    "points_in_boxes",
    "read_boxes",
    "read_cloud",
    "soft_nms",
    "suppression_mask",
    "tune",
    "vote_nms",
    "voxelize",
    "voxelize_dynamic",
    "write_boxes",
    "write_kitti_tracks",
    "write_nuscenes_tracks",
]
