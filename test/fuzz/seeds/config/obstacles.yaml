version: 1
classes: [car, unknown]
bev: {range: [-16, -16, -5, 16, 16, 5], cell_size: 0.2}
head:
  type: obstacles
  unknown_class: unknown
  max_length: 4
  overhead_clearance: 2.5
  priors: [{class: car, size: [4, 1.7, 1.5]}]
