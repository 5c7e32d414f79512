"""The functions of the frameworks' extensions that are called past their Python wrappers.

Each has the name and arguments of the compiled one, and most write into the caller's tensors.
"""

from sightline._kinds import Duck
from sightline.compat import mmcv


def hard_voxelize_forward(
    points: Duck,
    voxel_size: Duck,
    coors_range: Duck,
    voxels: Duck,
    coors: Duck,
    num_points_per_voxel: Duck,
    voxel_num: Duck,
    max_points: int,
    max_voxels: int,
    NDim: int = 3,
    deterministic: bool = True,
) -> None:
    found = mmcv.voxelization(
        points, voxel_size.tolist(), coors_range.tolist(), max_points, max_voxels
    )
    count = found[0].shape[0]
    for out, values in zip((voxels, coors, num_points_per_voxel), found, strict=True):
        out[:count] = values
    voxel_num.fill_(count)


def dynamic_voxelize_forward(
    points: Duck, voxel_size: Duck, coors_range: Duck, coors: Duck, NDim: int = 3
) -> None:
    coors.copy_(mmcv.voxelization(points, voxel_size.tolist(), coors_range.tolist(), -1, -1))


def nms(boxes: Duck, scores: Duck, iou_threshold: float, offset: int) -> Duck:
    return mmcv.nms(boxes, scores, iou_threshold, offset)[1]


def boxes_overlap_bev_gpu(boxes_a: Duck, boxes_b: Duck, ans_overlap: Duck) -> int:
    ans_overlap.copy_(mmcv.boxes_overlap_bev(boxes_a, boxes_b))
    return 1
