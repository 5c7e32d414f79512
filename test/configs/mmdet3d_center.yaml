version: 1

# Three of mmdetection3d's nuScenes tasks on a small grid.
classes: [car, truck, construction_vehicle, pedestrian, traffic_cone]

head:
  type: center
  convention: mmdet3d
  range: [-25.6, -19.2, -5, 25.6, 19.2, 3]
  voxel_size: [0.2, 0.2, 8]
  stride: 4
  tasks: [[car], [truck, construction_vehicle], [pedestrian, traffic_cone]]
  velocity: true
  score_threshold: 0.1
  top_k_per_task: 150
  center_range: [-25, -19, -10, 25, 19, 10]

nms:
  - metric: circle
    per_task: true
    task_thresholds: [2, 3.4641016151377544, 0.4183300132670378]    # Roots of 4, 12 and 0.175.
    max_keep_per_group: 83
