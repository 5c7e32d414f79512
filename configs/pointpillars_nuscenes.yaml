version: 1

# PointPillars with six heads as OpenPCDet trains it on nuScenes
# (tools/cfgs/nuscenes_models/cbgs_pp_multihead.yaml). Comments give its name for each setting. The
# sections before `head` make the network's input; head tensors need none of them.
#
# Lengths are metres, with z up. docs/heads.md describes the head's keys.

classes: [car, truck, construction_vehicle, bus, trailer, barrier, motorcycle, bicycle, pedestrian,
          traffic_cone]

input:
  values_per_point: 5           # The fifth is a ring number. The time lag takes its place.

preprocess:
  intensity_range: [0, 255]     # As in nuScenes. A cloud on another scale fails.
  ground_z: -1.84               # A cloud whose ground is plainly at another height fails.
  past_sweeps: 9                # Give each frame a stamp and a pose, and reset between scenes.
  max_sweep_age: 1              # Seconds. Nine sweeps span 0.45, so this only acts after a gap.
  fill_sweeps: repeat_oldest    # A scene's first frames repeat their oldest sweep, as in training.
  ego_box:
    range: [-1, -1, -.inf, 1, 1, .inf]
    frame: sensor
    past_sweeps_only: true      # The current scan keeps the vehicle's roof, as in training.

voxels:
  range: [-51.2, -51.2, -5, 51.2, 51.2, 3]  # Least x, y, z, then greatest.
  voxel_size: [0.2, 0.2, 8]                 # 512 × 512 pillars.
  max_points: 20
  max_voxels: 30000

pillar_features: openpcdet_time_lag         # x, y, z, intensity, lag; xyz from the mean and centre.

network:                                    # Read only for clouds, from --model-dir.
  encoder: pillar_encoder.onnx
  backbone: backbone_head.onnx

head:
  type: anchor
  convention: openpcdet_multi
  stride: 4                                 # feature_map_stride: the maps are 128 × 128.
  # RPN_HEAD_CFGS. Task 0 has the tensors cls_preds_0 and box_preds_0, with a row for each anchor.
  tasks:
    - [car]
    - [truck, construction_vehicle]
    - [bus, trailer]
    - [barrier]
    - [motorcycle, bicycle]
    - [pedestrian, traffic_cone]
  anchors:
    - {class: car, size: [4.63, 1.97, 1.74], bottom: -0.95, rotations: [0, 1.57]}
    - {class: truck, size: [6.93, 2.51, 2.84], bottom: -0.6, rotations: [0, 1.57]}
    - {class: construction_vehicle, size: [6.37, 2.85, 3.19], bottom: -0.225, rotations: [0, 1.57]}
    - {class: bus, size: [10.5, 2.94, 3.47], bottom: -0.085, rotations: [0, 1.57]}
    - {class: trailer, size: [12.29, 2.9, 3.87], bottom: 0.115, rotations: [0, 1.57]}
    - {class: barrier, size: [0.5, 2.53, 0.98], bottom: -1.33, rotations: [0, 1.57]}
    - {class: motorcycle, size: [2.11, 0.77, 1.47], bottom: -1.085, rotations: [0, 1.57]}
    - {class: bicycle, size: [1.7, 0.6, 1.28], bottom: -1.18, rotations: [0, 1.57]}
    - {class: pedestrian, size: [0.73, 0.67, 1.77], bottom: -0.935, rotations: [0, 1.57]}
    - {class: traffic_cone, size: [0.41, 0.41, 1.07], bottom: -1.285, rotations: [0, 1.57]}
  yaw_coding: cos_sin                       # encode_angle_by_sincos
  direction: {bins: 0}                      # The file never sets USE_DIRECTION_CLASSIFIER.
  extras: [vx, vy]
  score_threshold: 0.1                      # SCORE_THRESH
  # top_k: 20000                            # Bounds a frame's time. OpenPCDet has no such limit.

nms:
  - metric: iou_bev
    threshold: 0.2                          # NMS_THRESH
    per_class: true                         # MULTI_CLASSES_NMS
    top_k_per_group: 1000                   # NMS_PRE_MAXSIZE
    max_keep_per_group: 83                  # NMS_POST_MAXSIZE
