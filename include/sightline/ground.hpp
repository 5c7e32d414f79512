// How a lidar is mounted, as far as the ground in one of its scans tells. Lengths are metres.
//
// Any thread may call the function here.
#pragma once

#include <array>
#include <optional>

#include "sightline/export.hpp"
#include "sightline/points.hpp"
#include "sightline/status.hpp"

namespace sightline {

struct GroundFit {
  /// Of the cloud's origin above the ground, along the ground's normal.
  double height = 0;
  /// The radians between that normal and the cloud's z axis: 0 to π.
  double tilt = 0;
  /// Levels the cloud, as part of `model_from_sensor`. The ground says nothing about the heading,
  /// so x stays forward, unless it points straight up or down or the axes are a camera's.
  std::array<double, 4> rotation_wxyz{1, 0, 0, 0};
};

/// Fits a plane to a sample of the host's points from 3 to 40 m around the origin, as a Pipeline's
/// checks do. Empty if no plane is plainly the ground, as in a small room.
SIGHTLINE_API Result<std::optional<GroundFit>> fit_ground(const PointsView& points);

}  // namespace sightline
