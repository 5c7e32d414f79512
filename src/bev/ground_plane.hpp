// One plane for the ground of a whole scan, from a sample of it. Nothing here allocates.
#pragma once

#include <array>
#include <optional>

#include "kernels/common/cloud_sample.hpp"

namespace sightline {

using Vector3 = std::array<double, 3>;

/// Returns, as offsets from the sensor, in an order in which any first few are evenly spread.
struct GroundSample {
  /// Passes over those on the sensor's own vehicle, and those too far off to tell.
  void add(const Vector3& offset);

  int count = 0;
  std::array<float, kSampledPoints> x, y, z;
};

struct GroundPlane {
  /// Its unit normal, on the side where things stand.
  Vector3 up{0, 0, 1};
  /// Of the sensor, along `up`.
  double height = 0;
  /// Roughly the direction in which it reaches furthest, as a unit vector of either sign.
  Vector3 along{1, 0, 0};
  /// Whether it is seen on all sides of the sensor. If not, it may be a ramp ahead.
  bool surrounds = false;
  /// Whether it is seen near the sensor, with something on it. If not, `height` may mislead.
  bool is_underfoot = false;

  /// Whether it is upside down, or its rise over run is more than `slope`.
  bool is_steeper_than(double slope) const {
    return up[2] <= 0 || up[0] * up[0] + up[1] * up[1] > slope * slope * up[2] * up[2];
  }
};

/// Rise over run. No vehicle leans by the first against the road that it stands on, which is 17
/// degrees, and no street is as steep as the second, which is 20.
inline constexpr double kSteepestLean = 0.306;
inline constexpr double kSteepestStreet = 0.364;

/// A cheap look at a few points: the z of a level layer at the bottom of the sample, if it has one.
std::optional<float> glance_at_ground(const GroundSample& sample);

/// Empty unless a plane is plainly the ground. Walls, banks and ceilings are planes too, so a steep
/// one must be wide and long, and counts only if no level floor is in view.
std::optional<GroundPlane> fit_ground_plane(const GroundSample& sample);

}  // namespace sightline
