version: 1

# Both sides of a pillar network for nuScenes that you run yourself. Ten scans are merged, so give
# each frame a stamp and a pose, and reset the pipeline between scenes:
#
#     prepared = pipeline.prepare(points, stamp_ns=stamp, world_from_sensor=pose)
#
# Lengths are metres, with z up. docs/voxels.md has the rules, and the same calls in C++.

classes: [car, truck, construction_vehicle, bus, trailer, barrier, motorcycle, bicycle, pedestrian,
          traffic_cone]

input:
  values_per_point: 5           # The fifth is a ring number. The time lag takes its place.

preprocess:
  intensity_range: [0, 255]     # As in nuScenes. A cloud on another scale fails.
  ground_z: -1.84               # A cloud whose ground is plainly at another height fails.
  past_sweeps: 9
  max_sweep_age: 1              # Seconds. Nine sweeps span 0.45, so this only acts after a gap.
  fill_sweeps: repeat_oldest    # As OpenPCDet fills a scene's first frames. mmdetection3d: repeat_scan.
  ego_box:
    range: [-1, -1, -.inf, 1, 1, .inf]
    frame: sensor
    past_sweeps_only: true      # The current scan keeps the vehicle's roof, as in OpenPCDet.

voxels:
  range: [-51.2, -51.2, -5, 51.2, 51.2, 3]
  voxel_size: [0.2, 0.2, 8]
  max_points: 20
  max_voxels: 40000

# The preset openpcdet_time_lag, written out. An entry may also be {name: z, shift: -1, scale: 4}.
pillar_features: [x, y, z, intensity, time_lag,
                  x_from_mean, y_from_mean, z_from_mean,
                  x_from_center, y_from_center, z_from_center]

head:
  type: boxes
  score_threshold: 0.1

nms:
  - metric: iou_bev
    threshold: 0.2
    per_class: true
    max_keep: 500               # The most that the nuScenes benchmark takes for a frame.
