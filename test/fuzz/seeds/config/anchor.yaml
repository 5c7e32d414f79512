version: 1
classes: [car, bus]
preprocess: {intensity_scale: 2, time_lag: input}
voxels:
  range: [0, -2, -3, 4, 2, 1]
  voxel_size: [0.5, 0.5, 4]
  max_points: 4
  max_voxels: 20
pillar_features: [x, {name: intensity, shift: 1, scale: 2}, z_from_mean]
network: {encoder: a.onnx, backbone: b.onnx}
head:
  type: anchor
  convention: openpcdet
  stride: 2
  anchors:
    - {size: [4, 2, 1.5], bottom: -1.7, rotations: [0, 1.57]}
  class_count: 2
  placing: range_ends
  anchor_range: [0, -2, 4, 2]
  yaw_coding: residual
  direction: {bins: 2, offset: 0.78, limit_offset: 0}
  extras: [vx]
  multi_label: false
  layout: channels_last
  tensors: {scores: s, boxes: b, directions: d}
  quantization: {s: {scale: 0.1, zero_point: 3}}
  score_threshold: 0.1
  top_k: 16
nms: [{metric: iou_bev, threshold: 0.1}]
