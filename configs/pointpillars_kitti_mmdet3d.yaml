version: 1

# PointPillars as mmdetection3d 1.4 trains it on KITTI's three classes
# (configs/_base_/models/pointpillars_hv_secfpn_kitti.py). Comments give its name for each setting.
# It returns the z of a box's bottom; Sightline returns that of the centre.
#
# Lengths are metres, with x ahead and z up. docs/heads.md shows how to adapt it.

classes: [Pedestrian, Cyclist, Car]         # class_names. The order differs from OpenPCDet's.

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
  range: [0, -39.68, -3, 69.12, 39.68, 1]   # point_cloud_range: least x, y, z, then greatest.
  voxel_size: [0.16, 0.16, 4]               # 432 × 496 pillars.
  max_points: 32                            # max_num_points
  max_voxels: 40000                         # The second of max_voxels.

pillar_features: mmdet3d_legacy             # mmdet3d if PillarFeatureNet has legacy=False.

network:                                    # Read only for clouds, from --model-dir.
  encoder: pillar_encoder.onnx
  backbone: backbone_head.onnx

head:
  type: anchor
  convention: mmdet3d
  stride: 2                                 # The maps are 216 × 248.
  tensors: {scores: cls_score, boxes: bbox_pred, directions: dir_cls_pred}
  layout: channels_first                    # [1, channels, 248, 216]
  anchors:                                  # anchor_generator: sizes, the z of ranges, and rotations.
    - {size: [0.8, 0.6, 1.73], bottom: -0.6, rotations: [0, 1.57]}      # Pedestrian
    - {size: [1.76, 0.6, 1.73], bottom: -0.6, rotations: [0, 1.57]}     # Cyclist
    - {size: [3.9, 1.6, 1.56], bottom: -1.78, rotations: [0, 1.57]}     # Car
  placing: cell_centers                     # range_ends for the unaligned Anchor3DRangeGenerator.
  direction:
    offset: -1.5707963267948966             # dir_offset. Its nuScenes and Waymo models have -0.7854.
  score_threshold: 0.1                      # score_thr
  top_k: 100                                # nms_pre: anchors, each of which may give several classes.

nms:
  - metric: iou_bev
    threshold: 0.01                         # nms_thr
    per_class: true
    max_keep: 50                            # max_num
