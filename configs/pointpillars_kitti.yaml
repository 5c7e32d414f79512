version: 1

# PointPillars as OpenPCDet trains it on KITTI (tools/cfgs/kitti_models/pointpillar.yaml), which is
# also the model of NVIDIA's CUDA-PointPillars. Comments give OpenPCDet's name for each setting.
#
#     sightline run configs/pointpillars_kitti.yaml frame.npz --out results     # head tensors
#     sightline run configs/pointpillars_kitti.yaml scans/ --model-dir model --out results
#
# Lengths are metres, with x ahead and z up. docs/heads.md shows how to adapt it.

classes: [Car, Pedestrian, Cyclist]         # CLASS_NAMES, in the order of the score channels.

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
  range: [0, -39.68, -3, 69.12, 39.68, 1]   # POINT_CLOUD_RANGE: least x, y, z, then greatest.
  voxel_size: [0.16, 0.16, 4]               # VOXEL_SIZE: 432 × 496 pillars.
  max_points: 32                            # MAX_POINTS_PER_VOXEL
  max_voxels: 40000                         # MAX_NUMBER_OF_VOXELS at test time.

pillar_features: openpcdet                  # x, y, z, intensity; xyz from the mean and the centre.

network:                                    # Read only for clouds, from --model-dir.
  encoder: pillar_encoder.onnx
  backbone: backbone_head.onnx

head:
  type: anchor
  convention: openpcdet
  stride: 2                                 # feature_map_stride: the maps are 216 × 248.
  tensors: {scores: cls_preds, boxes: box_preds, directions: dir_cls_preds}
  layout: channels_last                     # [1, 248, 216, channels]
  anchors:                                  # ANCHOR_GENERATOR_CONFIG. Sizes are length, width, height.
    - {size: [3.9, 1.6, 1.56], bottom: -1.78, rotations: [0, 1.57]}     # Car
    - {size: [0.8, 0.6, 1.73], bottom: -0.6, rotations: [0, 1.57]}      # Pedestrian
    - {size: [1.76, 0.6, 1.73], bottom: -0.6, rotations: [0, 1.57]}     # Cyclist
  placing: range_ends                       # cell_centers if align_center is True.
  direction: {bins: 2, offset: 0.78539, limit_offset: 0}    # NUM_DIR_BINS, DIR_OFFSET, DIR_LIMIT_OFFSET
  score_threshold: 0.1                      # SCORE_THRESH
  top_k: 4096                               # NMS_PRE_MAXSIZE
  # For int8 outputs, a value is (element - zero_point) * scale:
  # quantization:
  #   cls_preds: {scale: 0.12, zero_point: 0}

nms:
  - metric: iou_bev                         # Across classes, as MULTI_CLASSES_NMS is False.
    threshold: 0.01                         # NMS_THRESH
    max_keep: 500                           # NMS_POST_MAXSIZE
