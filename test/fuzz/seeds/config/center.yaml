version: 1
classes: [car, bus, cone]
voxels: {range: [0, -2, -3, 4, 2, 1], voxel_size: [0.5, 0.5, 1], form: dynamic}
head:
  type: center
  convention: mmdet3d
  stride: 2
  tasks: [[car], [bus, cone]]
  top_k_per_task: 8
  velocity: true
  variances: false
  best_class_only: false
  log_sizes: true
  sigmoid: true
  strict_threshold: true
  size_order: wlh
  z_origin: bottom
  clockwise_yaw: true
  yaw_offset: 0.5
  yaw_channels: sin_cos
  iou_rescoring: {car: 0.5, bus: 0.6, cone: 0.7}
  min_yaw_norm: {car: 0.3}
  tensors: {heatmap: 'h{task}', offset: null}
  quantization: {'h{task}': {scale: 0.1}, h1: {scale: 0.2}}
nms:
  - metric: circle
    per_task: true
    task_thresholds: [2, 0.5]
    max_keep_per_group: [3, 4]
