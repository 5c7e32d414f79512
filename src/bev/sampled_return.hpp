// Reading a single return of a cloud, for the stages that only sample it.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "kernels/common/point_screen.hpp"
#include "sightline/points.hpp"

namespace sightline {

using Position = std::array<double, 3>;

/// In metres.
inline constexpr double kBeyondLidars = 300;
/// How high a car's roof lidar is above the road.
inline constexpr double kUsualMountHeight = 1.73;

/// Of points on the host. Empty for NaN and for 0, 0, 0, which mark a missing return.
inline std::optional<Position> return_at(const PointsView& points, std::int64_t index) {
  Position at{};
  for (int axis = 0; axis < 3; ++axis) at[axis] = point_value<double>(points, index, axis);
  if (!std::isfinite(at[0] + at[1] + at[2]) || at == Position{}) return std::nullopt;
  return at;
}

/// Whether a mount's translation undoes map coordinates, and so is not where a sensor is.
inline bool is_map_offset(const Position& translation) {
  return std::hypot(translation[0], translation[1], translation[2]) > kBeyondLidars;
}

}  // namespace sightline
