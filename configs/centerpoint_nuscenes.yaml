version: 1

# CenterPoint with pillars as OpenPCDet trains it on nuScenes
# (tools/cfgs/nuscenes_models/cbgs_dyn_pp_centerpoint.yaml). Comments give its name for each setting.
# That model's own encoder takes every point of a pillar. The sections up to `network` are for an
# encoder exported with 20 points a pillar; head tensors need none of them.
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
  fill_sweeps: repeat_oldest    # A scene's first frames repeat their oldest sweep, as in training.
  ego_box:
    range: [-1, -1, -.inf, 1, 1, .inf]
    frame: sensor
    past_sweeps_only: true      # The current scan keeps the vehicle's roof, as in training.

# Its encoder crops only x and y. The range in z is wide, about the centre of -1 that it uses.
voxels:
  range: [-51.2, -51.2, -1001, 51.2, 51.2, 999]     # Least x, y, z, then greatest.
  voxel_size: [0.2, 0.2, 2000]              # 512 × 512 pillars.
  max_points: 20
  max_voxels: 40000

pillar_features: openpcdet_time_lag         # x, y, z, intensity, lag; xyz from the mean and centre.

network:                                    # Read only for clouds, from --model-dir.
  encoder: pillar_encoder.onnx
  backbone: backbone_head.onnx

head:
  type: center
  convention: openpcdet
  stride: 4                                 # FEATURE_MAP_STRIDE: the maps are 128 × 128.
  # CLASS_NAMES_EACH_HEAD. Task 0 has the tensors hm_0, center_0, center_z_0, dim_0, rot_0 and
  # vel_0. For other names, set such as tensors: {heatmap: "task{task}_hm"}.
  tasks:
    - [car]
    - [truck, construction_vehicle]
    - [bus, trailer]
    - [barrier]
    - [motorcycle, bicycle]
    - [pedestrian, traffic_cone]
  velocity: true                            # False if HEAD_ORDER has no vel.
  score_threshold: 0.1                      # SCORE_THRESH
  top_k_per_task: 500                       # MAX_OBJ_PER_SAMPLE
  center_range: [-61.2, -61.2, -10, 61.2, 61.2, 10]     # POST_CENTER_LIMIT_RANGE
  # iou_rescoring: {car: 0.68, pedestrian: 0.71}        # IOU_RECTIFIER, if there is an iou map.

nms:
  - metric: iou_bev
    threshold: 0.2                          # NMS_THRESH
    per_task: true
    top_k_per_group: 1000                   # NMS_PRE_MAXSIZE
    max_keep_per_group: 83                  # NMS_POST_MAXSIZE
