version: 1

# BEVFusion with lidar and cameras as mmdetection3d 1.4 trains it on nuScenes (projects/BEVFusion).
# Comments give its name for each setting. It returns the z of a box's bottom; Sightline returns
# that of the centre. The sections before `head` make the lidar's input; head tensors need none.
#
# Lengths are metres, with z up. docs/heads.md describes the head's keys.

classes: [car, truck, construction_vehicle, bus, trailer, barrier, motorcycle, bicycle, pedestrian,
          traffic_cone]

input:
  values_per_point: 5           # The fifth is a ring number. The time lag takes its place.
  modalities: [lidar, camera]   # For a nuScenes submission. [lidar] for the model without cameras.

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
  range: [-54, -54, -5, 54, 54, 3]          # Least x, y, z, then greatest.
  voxel_size: [0.075, 0.075, 0.2]           # 1440 × 1440 × 40 voxels.
  form: mean                                # Of x, y, z, intensity and the time lag.
  max_points: 10
  max_voxels: 160000

# The tensors are heatmap, query_heatmap_score, center, height, dim, rot and vel, and query_labels,
# which the framework keeps as a member of its head, so that an export has to add it. For the
# outputs of NVIDIA's CUDA-BEVFusion, set convention: transfusion_nvidia and score_threshold: 0.12.
head:
  type: query
  convention: transfusion_mmdet3d
  stride: 8                                 # out_size_factor
  score_threshold: 0
  center_range: [-61.2, -61.2, -10, 61.2, 61.2, 10]     # post_center_range

# For nms_type='circle', add this step under `nms`. Its threshold is the root of 0.175.
#
#   - {metric: circle, threshold: 0.41833001, classes: [pedestrian, traffic_cone], per_class: true,
#      max_keep_per_group: 83}

# The model has no NMS, so the boxes are only sorted. Where it sees an object only by camera, it may
# repeat an object along the line of sight, too far apart for the boxes to overlap. This step
# removes such duplicates:
#
# nms:
#   - metric: on_sight
#     threshold: 0.5            # How far the centres may be from one ray, in metres.
#     per_class: true
#     on_sight: {sector_width: 0, wrap_heading: true}   # No direction is exempt.
