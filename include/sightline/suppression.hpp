// When two boxes suppress each other. docs/nms.md has the formulas.
//
// A pair's decision is what its formula gives in float64 on the float32 inputs, so every strategy,
// instruction set, thread count and back end decides alike.
//
// Units and axes are those of boxes.hpp. A rule is a plain value, which threads may share while
// none changes it.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "sightline/boxes.hpp"
#include "sightline/export.hpp"
#include "sightline/status.hpp"

namespace sightline {

enum class Metric {
  kIouBev,      ///< The IoU of the rotated footprints exceeds the threshold, 0 to 1.
  kIou3d,       ///< The IoU of the volumes exceeds it.
  kIouAligned,  ///< The IoU of the footprints, with yaw ignored, exceeds it.
  kCircle,      ///< The centres are less than the threshold apart, in metres (not squared).
  kOnSight,     ///< The centres lie within the threshold, in metres, of one ray from the sensor.
};

/// "iou_bev", "iou_3d", "iou_aligned", "circle" or "on_sight".
SIGHTLINE_API std::string_view to_string(Metric metric);
SIGHTLINE_API Result<Metric> parse_metric(std::string_view name);

/// Settings of Metric::kOnSight. The defaults give Ascend DrivingSDK's results.
struct OnSightOptions {
  /// Where the rays start, in metres.
  double sensor_x = 0;
  double sensor_y = 0;
  /// A box whose centre lies in this sector about the sensor takes no part in suppression.
  /// Radians: the direction counts from +x, and the full width runs from 0 (no sector) to 2π.
  /// The default width has DrivingSDK's edge, x > |y| · 1.73205 / 3, which is ±60.00001°.
  double sector_direction = 0;
  double sector_width = 2 * kPi / 3;
  /// The centres must be closer than this, in metres.
  double max_distance = 5;
  /// The headings must differ by less than this, in radians.
  double max_heading_difference = 0.523598;
  /// Takes that difference modulo 2π into [0, π], so that 3.13 and -3.13 are close.
  bool wrap_heading = false;
};

struct SuppressionRule {
  Metric metric = Metric::kIouBev;
  /// An IoU within 1e-9 of the threshold counts as equal to it, so both boxes stay.
  double threshold = 0.5;
  /// Replaces `threshold` for boxes with these labels. The boxes must then have labels.
  std::map<std::int32_t, double> class_thresholds;
  OnSightOptions on_sight;
};

/// Fails if a threshold or an on_sight setting is out of its range.
SIGHTLINE_API Status validate(const SuppressionRule& rule);

}  // namespace sightline
