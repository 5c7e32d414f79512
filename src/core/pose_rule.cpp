#include "core/pose_rule.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/errors.hpp"

namespace sightline {

Status check_pose(std::string_view operation, std::string_view name, const Pose& pose) {
  for (const double coordinate : pose.translation) {
    if (std::isfinite(coordinate)) continue;
    return invalid_argument("{}: {}.translation is [{}], expected finite numbers", operation, name,
                            fmt::join(pose.translation, ", "));
  }
  constexpr double kLengthTolerance = 0.01;
  const auto& [w, x, y, z] = pose.rotation_wxyz;
  if (std::abs(std::sqrt(w * w + x * x + y * y + z * z) - 1) <= kLengthTolerance) return {};
  return invalid_argument(
      "{}: {}.rotation_wxyz is [{}], expected a quaternion whose length is within {} of 1",
      operation, name, fmt::join(pose.rotation_wxyz, ", "), kLengthTolerance);
}

}  // namespace sightline
