version: 1
classes: [car]
preprocess:
  model_from_sensor: {translation: [0, 0, 0.1], rotation_wxyz: [1, 0, 0, 0]}
  ego_box: {range: [-1, -1, -.inf, 1, 1, 2], frame: model, past_sweeps_only: true}
  past_sweeps: 1
  max_sweep_age: 0.5
bev:
  range: [0, -4, -3, 8, 4, 3]
  cell_size: 0.25
  ground_cell_size: 1
  max_ground_slope: 0.15
  ground_clearance: 0.25
head:
  type: geometric
  cluster_gaps: [0, 0.5]
  min_points: 4
  priors:
    - {class: car, size: [4, 2, 1.5], spread: 0.1, weight: 1}
nms: [{metric: iou_aligned, threshold: 0.1}]
