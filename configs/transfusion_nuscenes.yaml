version: 1

# TransFusion-L as OpenPCDet trains it on nuScenes
# (tools/cfgs/nuscenes_models/transfusion_lidar.yaml). Comments give its name for each setting.
# The sections before `head` make the sparse backbone's input; head tensors need none of them.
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
  range: [-54, -54, -5, 54, 54, 3]          # Least x, y, z, then greatest.
  voxel_size: [0.075, 0.075, 0.2]           # 1440 × 1440 × 40 voxels.
  form: mean                                # Of x, y, z, intensity and the time lag.
  max_points: 10
  max_voxels: 160000

# The tensors are heatmap, query_heatmap_score, center, height, dim, rot and vel, and query_labels,
# which the framework keeps as a member of its head, so that an export has to add it.
head:
  type: query
  convention: transfusion_openpcdet
  stride: 8                                 # FEATURE_MAP_STRIDE
  score_threshold: 0                        # SCORE_THRESH of the DENSE_HEAD.
  center_range: [-61.2, -61.2, -10, 61.2, 61.2, 10]     # POST_CENTER_RANGE

# The model has no NMS, so the boxes are only sorted.
