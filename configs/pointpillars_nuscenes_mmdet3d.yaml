version: 1

# PointPillars with a feature pyramid as mmdetection3d 1.4 trains it on nuScenes
# (configs/_base_/models/pointpillars_hv_fpn_nus.py). Comments give its name for each setting. It
# returns the z of a box's bottom; Sightline returns that of the centre.
#
# Lengths are metres, with z up. docs/heads.md describes the head's keys.

# This order differs from that of the other nuScenes models.
classes: [car, truck, trailer, bus, construction_vehicle, bicycle, motorcycle, pedestrian,
          traffic_cone, barrier]

input:
  values_per_point: 5           # The fifth is a ring number. The time lag takes its place.

# The model reads no intensity, so any scale will do, and it keeps the vehicle's own points.
preprocess:
  ground_z: -1.84               # A cloud whose ground is plainly at another height fails.
  past_sweeps: 10               # Give each frame a stamp and a pose, and reset between scenes.
  max_sweep_age: 1              # Seconds. Ten sweeps span 0.5, so this only acts after a gap.
  fill_sweeps: none             # A scene's first frame stands alone, as in training.

voxels:
  range: [-50, -50, -5, 50, 50, 3]          # Least x, y, z, then greatest.
  voxel_size: [0.25, 0.25, 8]               # 400 × 400 pillars.
  max_points: 64
  max_voxels: 40000

pillar_features:                            # HardVFE on use_dim=[0, 1, 2, 4].
  [x, y, z, time_lag, x_from_mean, y_from_mean, z_from_mean, x_from_center, y_from_center,
   z_from_center]

network:                                    # Read only for clouds, from --model-dir.
  encoder: pillar_encoder.onnx
  backbone: backbone_head.onnx

head:
  type: anchor
  convention: mmdet3d_fpn
  # Level 0 has the tensors cls_score_0, bbox_pred_0 and dir_cls_pred_0. mmdeploy leaves out the
  # last underscore, so for its export set such as tensors: {scores: "cls_score{level}"}.
  levels:                                   # 200 × 200, 100 × 100 and 50 × 50 cells, with `scales`.
    - {stride: 2, anchor_scale: 1}
    - {stride: 4, anchor_scale: 2}
    - {stride: 8, anchor_scale: 4}
  anchors:
    - {size: [2.5981, 0.866, 1], bottom: -1.8, rotations: [0, 1.57]}
    - {size: [1.7321, 0.5774, 1], bottom: -1.8, rotations: [0, 1.57]}
    - {size: [1, 1, 1], bottom: -1.8, rotations: [0, 1.57]}
    - {size: [0.4, 0.4, 1], bottom: -1.8, rotations: [0, 1.57]}
  direction: {offset: -0.7854}              # dir_offset
  extras: [vx, vy]
  score_threshold: 0.05                     # score_thr
  top_k_per_level: 1000                     # nms_pre

nms:
  - metric: iou_bev
    threshold: 0.2                          # nms_thr
    per_class: true
    max_keep: 500                           # max_num
