// How far apart the centres of two boxes that suppress each other can be.
#pragma once

#include <algorithm>

#include "kernels/common/margins.h"
#include "kernels/common/pair_rule.hpp"

namespace sightline {

inline bool is_high(double iou_threshold) { return iou_threshold >= 0.5; }

/// At a high threshold, a box's partners have their centres within this fraction of its half
/// extents, whatever their size and heading. The other box is symmetric about its centre, so it
/// also covers the overlap's mirror image, and the two can be this large only if they mostly
/// coincide.
inline float centre_fraction(double threshold) {
  return std::max(static_cast<float>(1 / threshold - 1), 0.0F) + kReachSlack;
}

/// Whether a box within this radius is too small to be the partner of one with this area: their IoU
/// is at most the ratio of their areas.
inline bool is_too_small(float radius, float area, float threshold) {
  return 2 * radius * radius * (1 + kReachSlack) < threshold * area;
}

/// How far apart the centres of a circle or on_sight pair can be.
SIGHTLINE_PORTABLE float centre_reach(const PairRule& rule, double threshold) {
  const double reach = rule.metric == Metric::kCircle ? threshold : rule.sight.max_distance;
  return static_cast<float>(std::max(reach, 1e-18)) * (1 + kReachSlack);
}

}  // namespace sightline
