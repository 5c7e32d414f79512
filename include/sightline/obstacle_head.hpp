// The settings of the head that boxes whatever stands on the ground. docs/obstacles.md has its
// rules.
//
// Lengths are metres. The type here is a plain value, which threads may share while none changes
// it.
#pragma once

#include <cstdint>

#include "sightline/export.hpp"
#include "sightline/geometric_head.hpp"
#include "sightline/status.hpp"

namespace sightline {

/// A cluster at any of the gaps may fit one of the priors, of which there may be none. What fits
/// none is clustered at the widest gap.
struct ObstacleHeadOptions : GeometricHeadOptions {
  ObstacleHeadOptions() : GeometricHeadOptions{{}, {0.0F, 0.6F}, 3} {}

  /// The label of a box that fits no prior: an index into the config's classes.
  std::int32_t unknown_label = 0;
  /// What fits no prior is cut into pieces of at most this length: 1 or more.
  float max_length = 10;
  /// What starts higher than this above the ground, such as a bridge, is no obstacle. Above 0, and
  /// at most kMaxObstacleHeight.
  float overhead_clearance = 2.5F;
};

/// Points higher than this above the ground belong to no obstacle.
inline constexpr float kMaxObstacleHeight = 8;

/// Names the first option that breaks a rule.
SIGHTLINE_API Status validate(const ObstacleHeadOptions& options);

}  // namespace sightline
