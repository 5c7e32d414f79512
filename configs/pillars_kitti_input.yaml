version: 1

# Both sides of a PointPillars network that you run yourself, as OpenPCDet trains it on KITTI:
#
#     prepared = pipeline.prepare(points)     # .pillar_features [pillars, 32, 10], .coords
#     boxes, scores, labels = your_network(prepared)
#     detections = pipeline.run_boxes(boxes, scores, labels)
#
# Lengths are metres, with x ahead and z up. docs/voxels.md has the same calls in C++.

classes: [Car, Pedestrian, Cyclist]

input:
  crop_to_camera: true              # Trained on the camera's view. `run --calib` crops scans to it.

preprocess:
  intensity_range: [0, 1]           # As in KITTI. A cloud on another scale fails.
  ground_z: -1.73                   # A cloud whose ground is plainly at another height fails.
  # For another lidar, make its scans look like KITTI's:
  # intensity_scale: 0.003921569    # From 0..255.
  # model_from_sensor:
  #   translation: [0, 0, 0.27]     # For a lidar 2 m up.

voxels:
  range: [0, -39.68, -3, 69.12, 39.68, 1]   # Least x, y, z, then greatest.
  voxel_size: [0.16, 0.16, 4]               # 432 × 496 pillars, each as tall as the range.
  max_points: 32
  max_voxels: 40000

# x, y, z, intensity; xyz from the pillar's mean; xyz from its centre.
# mmdetection3d's KITTI model takes mmdet3d_legacy.
pillar_features: openpcdet

head:
  type: boxes
  score_threshold: 0.1

nms:
  - metric: iou_bev
    threshold: 0.01
    top_k: 4096
    max_keep: 500
