// Which motion between two poses is a vehicle's, and not a gap or a jump of its localisation.
#pragma once

#include <cmath>

#include "sightline/points.hpp"

namespace sightline {

/// In seconds.
inline constexpr double kLongestPoseGap = 1;

inline bool is_plausible(const Twist& twist) {
  // Beyond what a vehicle does, in metres and radians a second.
  constexpr double kTopSpeed = 120;
  constexpr double kTopTurnRate = 5;
  const auto length = [](const auto& v) { return std::hypot(v[0], v[1], v[2]); };
  return length(twist.linear) <= kTopSpeed && length(twist.angular) <= kTopTurnRate;
}

}  // namespace sightline
