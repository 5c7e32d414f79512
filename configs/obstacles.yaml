# A box around everything that stands on the ground in a lidar scan, with no weights. Each point is
# labelled too. docs/obstacles.md describes each key.
#
# Lengths are metres, in a right-handed frame with z up: the sensor's, or the vehicle's.
version: 1

classes: [car, truck, pedestrian, cyclist, unknown]

# A plain .bin file has x, y, z and intensity, as in KITTI. For another width:
# input:
#   values_per_point: 5

bev:
  range: [-80, -80, -15, 80, 80, 15]  # Least x, y, z, then greatest. Hills need the height.
  cell_size: 0.2
  ground_cell_size: 1.0
  max_ground_slope: 0.15  # Rise over run. What is steeper is an obstacle.
  ground_clearance: 0.25  # Points up to this far above the ground belong to it.

head:
  type: obstacles
  unknown_class: unknown
  cluster_gaps: [0.0, 0.6]  # A prior may fit at either gap. The rest is joined at the wider one.
  min_points: 3
  max_length: 10            # Walls are cut into pieces of at most this length.
  overhead_clearance: 2.5   # What starts above this hangs over the road. Raise it for a truck.
  # The usual length, width and height of each class, and their standard deviation as a fraction.
  # They only name a box, whose size is always that of what was seen.
  priors:
    - {class: car, size: [4.0, 1.7, 1.55], spread: 0.12, weight: 1.0}
    - {class: car, size: [5.1, 1.95, 2.1], spread: 0.1, weight: 0.7}  # Vans.
    - {class: truck, size: [8.0, 2.5, 3.1], spread: 0.15, weight: 0.8}
    - {class: truck, size: [12.0, 2.55, 3.2], spread: 0.08, weight: 0.7}  # Buses.
    - {class: pedestrian, size: [0.75, 0.6, 1.72], spread: 0.1, weight: 1.0}
    - {class: cyclist, size: [1.75, 0.6, 1.72], spread: 0.1, weight: 0.8}

# No point is in two clusters, so there is no NMS, and no threshold drops a box.
