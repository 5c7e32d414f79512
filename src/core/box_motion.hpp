// Boxes and their velocities under a pose or a mirror. The arithmetic is float64, and gives the
// same bits on every machine.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "sightline/boxes.hpp"
#include "sightline/frame_context.hpp"
#include "sightline/status.hpp"

namespace sightline {

/// A rotation, which may mirror, and then a shift.
struct BoxMotion {
  using Vector = std::array<double, 3>;

  /// `pose` is valid.
  static BoxMotion of(const Pose& pose);
  /// Negates x, y or both.
  static BoxMotion mirror(bool x, bool y);
  static BoxMotion shift(const Vector& by);

  BoxMotion inverse() const;
  bool is_identity() const { return rows == BoxMotion().rows && translation == Vector{}; }

  Vector turned(const Vector& vector) const;
  Vector moved(const Vector& point) const;
  /// It stays upright, with the turned heading as seen from above. Its yaw, negated by a mirror,
  /// changes by at most π.
  Box moved_box(const Box& box) const;

  std::array<Vector, 3> rows{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Vector translation{};
};

// The file and picture library uses these too, and the shared library does not export them.

inline BoxMotion BoxMotion::of(const Pose& pose) {
  const auto& [w, x, y, z] = pose.rotation_wxyz;
  const double s = 2 / (w * w + x * x + y * y + z * z);
  return {{{{1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)},
            {s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)},
            {s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)}}},
          pose.translation};
}

inline BoxMotion::Vector BoxMotion::turned(const Vector& vector) const {
  const auto along = [&](const Vector& row) {
    return row[0] * vector[0] + row[1] * vector[1] + row[2] * vector[2];
  };
  return {along(rows[0]), along(rows[1]), along(rows[2])};
}

inline BoxMotion::Vector BoxMotion::moved(const Vector& point) const {
  const Vector at = turned(point);
  return {at[0] + translation[0], at[1] + translation[1], at[2] + translation[2]};
}

/// `first` acts first.
BoxMotion operator*(const BoxMotion& second, const BoxMotion& first);

/// The same motion for centres that count from `from`, and are then to count from `to`.
BoxMotion between_origins(const Origin& to, const BoxMotion& motion, const Origin& from);

// Axis extras are the parts of a velocity, or variances along the axes.

/// Fails unless each has its partner, and a number for each box.
Status check_axis_extras(std::string_view operation, const Candidates& table);
/// Whole numbers do not stay whole, so they become float64. May throw std::bad_alloc.
void make_axis_extras_real(std::vector<Extra>& extras);

// These take the rows from `first` up to `end`, of a table whose axis extras are checked and real.

void turn_axis_extras(const BoxMotion& motion, std::int64_t first, std::int64_t end,
                      std::vector<Extra>& extras);
/// Moves the boxes and turns their axis extras. The table's origin plays no part.
void move_rows(const BoxMotion& motion, std::int64_t first, std::int64_t end, Candidates& table);
/// Moves each box that has a finite velocity to where it is so many seconds later.
void advance_rows(double seconds, std::int64_t first, std::int64_t end, Candidates& table);

}  // namespace sightline
