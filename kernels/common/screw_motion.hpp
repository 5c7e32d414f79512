// Where a constant twist carries a point: along a helix, since the frame turns as it travels.
#pragma once

#include <array>

namespace sightline {

/// Radians. Up to this turn, a point 100 m away is within 2 mm of its place.
inline constexpr double kMaxScrewTurn = 1.5;

class ScrewMotion {
 public:
  using Vector = std::array<float, 3>;

  constexpr ScrewMotion(const Vector& linear, const Vector& angular)
      : linear_(linear),
        angular_(angular),
        squared_rate_(dot(angular, angular)),
        along_axis_{dot(angular, linear) * angular[0], dot(angular, linear) * angular[1],
                    dot(angular, linear) * angular[2]} {}

  /// Takes a point from the moving frame as it is after `seconds` into the frame as it is at 0. It
  /// has no branch, and rounds only the displacement, which is small, and the sum.
  constexpr Vector apply(const Vector& point, float seconds) const {
    // Of the angle a, the series of (1 - cos a) / a^2 and (a - sin a) / a^3.
    const float squared_time = seconds * seconds;
    const float a2 = squared_rate_ * squared_time;
    const float second = 0.5F + a2 * (-1.0F / 24 + a2 * (1.0F / 720 + a2 * (-1.0F / 40320)));
    const float third = 1.0F / 6 + a2 * (-1.0F / 120 + a2 * (1.0F / 5040 + a2 * (-1.0F / 362880)));
    const float ahead = seconds * (1 - a2 * third);
    const float aside = squared_time * second;
    const float along = squared_time * seconds * third;

    const Vector swing = cross(angular_, point);
    const Vector velocity{swing[0] + linear_[0], swing[1] + linear_[1], swing[2] + linear_[2]};
    const Vector bend = cross(angular_, velocity);
    return {point[0] + (ahead * velocity[0] + aside * bend[0] + along * along_axis_[0]),
            point[1] + (ahead * velocity[1] + aside * bend[1] + along * along_axis_[1]),
            point[2] + (ahead * velocity[2] + aside * bend[2] + along * along_axis_[2])};
  }

 private:
  static constexpr float dot(const Vector& a, const Vector& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  }
  static constexpr Vector cross(const Vector& a, const Vector& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  }

  Vector linear_;
  Vector angular_;
  float squared_rate_;
  Vector along_axis_;
};

}  // namespace sightline
