# Boxes from a lidar scan with no weights: ground removal, clustering and box fitting. It is a
# baseline and a fallback, not a learned detector. docs/bev.md describes each key.
#
# Lengths are metres, in a right-handed frame with z up. For boxes in the vehicle's frame, give
# the lidar's mount as preprocess.model_from_sensor.
version: 1

classes: [car, truck, pedestrian, cyclist]

# A plain .bin file has x, y, z and intensity, as in KITTI. For another width:
# input:
#   values_per_point: 5

bev:
  range: [-51.2, -51.2, -5, 51.2, 51.2, 5]  # Least x, y, z, then greatest: all round the sensor.
  cell_size: 0.2
  ground_cell_size: 1.0   # The ground has one height in each square of this side.
  max_ground_slope: 0.15  # Rise over run. What is steeper is an object.
  ground_clearance: 0.25  # Points up to this far above the ground belong to it.

head:
  type: geometric
  # Scores rank boxes and are no probabilities. Lower this to miss less, and see more bushes.
  score_threshold: 0.2
  # One clustering for each gap. The narrow ones part neighbours; the wide ones join the pieces of
  # a far or partly hidden object.
  cluster_gaps: [0.0, 0.4, 0.8]
  min_points: 10
  # The usual length, width and height of each class, and their standard deviation as a fraction.
  # A partly seen object grows to this size. The weight multiplies the score: it is lower for
  # classes that are rarer and that walls or posts resemble. A class may have several priors.
  priors:
    - {class: car, size: [4.0, 1.7, 1.55], spread: 0.12, weight: 1.0}
    - {class: car, size: [5.1, 1.95, 2.1], spread: 0.1, weight: 0.55}  # Vans.
    - {class: truck, size: [8.0, 2.5, 3.1], spread: 0.15, weight: 0.55}
    - {class: pedestrian, size: [0.75, 0.6, 1.72], spread: 0.1, weight: 0.55}
    - {class: cyclist, size: [1.75, 0.6, 1.72], spread: 0.1, weight: 0.5}

# Each object is proposed at several scales and as several classes. Real objects do not overlap, so
# the threshold is low and holds across classes.
nms:
  - metric: iou_bev
    threshold: 0.02
