// A rotation and a shift as a matrix, in float64.
#pragma once

#include <array>

namespace sightline {

struct RigidTransform {
  /// Each row of the rotation, followed by that axis's translation.
  std::array<std::array<double, 4>, 3> rows{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

  bool is_identity() const { return rows == RigidTransform().rows; }

  /// One coordinate of a moved point.
  constexpr double moved(int axis, double x, double y, double z) const {
    const std::array<double, 4>& row = rows[axis];
    return row[0] * x + row[1] * y + row[2] * z + row[3];
  }
  /// The same, rounded once.
  constexpr float apply(int axis, double x, double y, double z) const {
    return static_cast<float>(moved(axis, x, y, z));
  }
};

}  // namespace sightline
