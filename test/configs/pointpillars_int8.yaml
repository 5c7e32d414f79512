version: 1

# The int8 outputs of a full-size PointPillars. Float tensors ignore the scales.
classes: [Car, Pedestrian, Cyclist]

head:
  type: anchor
  convention: openpcdet
  range: [0, -39.68, -3, 69.12, 39.68, 1]
  voxel_size: [0.16, 0.16, 4]
  stride: 2
  quantization:
    cls_preds: {scale: 0.12338300049304962}
    box_preds: {scale: 0.012211824767291546}
    dir_cls_preds: {scale: 0.03938900679349899}
  anchors:
    - {size: [3.9, 1.6, 1.56], bottom: -1.78, rotations: [0, 1.57]}
    - {size: [0.8, 0.6, 1.73], bottom: -0.6, rotations: [0, 1.57]}
    - {size: [1.76, 0.6, 1.73], bottom: -0.6, rotations: [0, 1.57]}
  score_threshold: 0.1
  top_k: 4096

nms:
  - {metric: iou_bev, threshold: 0.01, max_keep: 500}
