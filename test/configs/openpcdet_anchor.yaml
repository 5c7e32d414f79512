version: 1

# OpenPCDet's KITTI anchors on a small grid.
classes: [Car, Pedestrian, Cyclist]

head:
  type: anchor
  convention: openpcdet
  range: [0, -7.68, -3, 20.48, 7.68, 1]
  voxel_size: [0.16, 0.16, 4]
  stride: 2
  anchors:
    - {size: [3.9, 1.6, 1.56], bottom: -1.78, rotations: [0, 1.57]}
    - {size: [0.8, 0.6, 1.73], bottom: -0.6, rotations: [0, 1.57]}
    - {size: [1.76, 0.6, 1.73], bottom: -0.6, rotations: [0, 1.57]}
  score_threshold: 0.1
  top_k: 4096

nms:
  - {metric: iou_bev, threshold: 0.01, max_keep: 500}
