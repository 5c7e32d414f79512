version: 1

# CenterPoint with pillars as mmdetection3d 1.4 trains it on nuScenes
# (configs/_base_/models/centerpoint_pillar02_second_secfpn_nus.py). Comments give its name for each
# setting. It returns the z of a box's bottom; Sightline returns that of the centre.
#
# Lengths are metres, with z up. docs/heads.md shows how to adapt it.

classes: [car, truck, construction_vehicle, bus, trailer, barrier, motorcycle, bicycle, pedestrian,
          traffic_cone]

input:
  values_per_point: 5           # The fifth is a ring number. The time lag takes its place.

preprocess:
  intensity_range: [0, 255]     # As in nuScenes. A cloud on another scale fails.
  ground_z: -1.84               # A cloud whose ground is plainly at another height fails.
  past_sweeps: 9                # Give each frame a stamp and a pose, and reset between scenes.
  max_sweep_age: 1              # Seconds. Nine sweeps span 0.45, so this only acts after a gap.
  fill_sweeps: repeat_scan      # pad_empty_sweeps: a scene's first frame repeats itself.
  ego_box:
    range: [-1, -1, -.inf, 1, 1, .inf]
    frame: sensor
    past_sweeps_only: true      # The current scan keeps the vehicle's roof, as in training.

voxels:
  range: [-51.2, -51.2, -5, 51.2, 51.2, 3]  # Least x, y, z, then greatest.
  voxel_size: [0.2, 0.2, 8]                 # 512 × 512 pillars.
  max_points: 20
  max_voxels: 40000

pillar_features: mmdet3d_time_lag           # PillarFeatureNet with legacy=False: 11 features.

network:                                    # Read only for clouds, from --model-dir.
  encoder: pillar_encoder.onnx
  backbone: backbone_head.onnx

head:
  type: center
  convention: mmdet3d
  stride: 4                                 # out_size_factor: the maps are 128 × 128.
  # Task 0 has the tensors heatmap_0, reg_0, height_0, dim_0, rot_0 and vel_0. For other names, set
  # such as tensors: {heatmap: "task{task}_heatmap"}.
  tasks:
    - [car]
    - [truck, construction_vehicle]
    - [bus, trailer]
    - [barrier]
    - [motorcycle, bicycle]
    - [pedestrian, traffic_cone]
  velocity: true                            # False if common_heads has no vel.
  log_sizes: true                           # norm_bbox
  score_threshold: 0.1
  top_k_per_task: 500                       # max_num of the bbox_coder.
  center_range: [-61.2, -61.2, -10, 61.2, 61.2, 10]     # post_center_range

nms:
  - metric: iou_bev                         # nms_type='rotate'
    threshold: 0.2                          # nms_thr
    per_task: true
    top_k_per_group: 1000                   # pre_max_size
    max_keep_per_group: 83                  # post_max_size

# For nms_type='circle', use this step instead. Its thresholds are metres: the square roots of
# min_radius=[4, 12, 10, 1, 0.85, 0.175], which is in square metres.
#
#  - metric: circle
#    per_task: true
#    task_thresholds: [2, 3.46410162, 3.16227766, 1, 0.92195445, 0.41833001]
#    max_keep_per_group: 83
