// Rectangles on the ground plane.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace sightline::geometric {

inline constexpr float kFar = std::numeric_limits<float>::max();

using Vec2 = std::array<float, 2>;

inline float length_of(Vec2 v) { return std::sqrt(v[0] * v[0] + v[1] * v[1]); }
inline Vec2 moved(Vec2 point, Vec2 shift) { return {point[0] + shift[0], point[1] + shift[1]}; }

/// Two axes through the sensor: the first points along `yaw`, and the second to its left.
struct Axes {
  float yaw = 0;
  float cos = 1;
  float sin = 0;

  Vec2 to_local(Vec2 p) const { return {p[0] * cos + p[1] * sin, p[1] * cos - p[0] * sin}; }
  Vec2 to_world(Vec2 p) const { return {p[0] * cos - p[1] * sin, p[1] * cos + p[0] * sin}; }
};

/// A stretch of one axis, on which the sensor is at 0. It starts empty.
struct Interval {
  float min = kFar;
  float max = -kFar;

  void include(float value) {
    // GCC makes a branch of std::min and std::max here.
    min = value < min ? value : min;
    max = max < value ? value : max;
  }

  float length() const { return max - min; }
  float centre() const { return (min + max) / 2; }
  float near_end() const { return centre() > 0 ? min : max; }
  bool contains(float value) const { return value >= min && value <= max; }
  Interval widened(float margin) const { return {min - margin, max + margin}; }
};

struct Footprint {
  Axes axes;
  std::array<Interval, 2> along;

  void include(Vec2 point) {
    const Vec2 local = axes.to_local(point);
    along[0].include(local[0]);
    along[1].include(local[1]);
  }

  int longer_axis() const { return along[1].length() > along[0].length() ? 1 : 0; }
  Vec2 centre() const { return axes.to_world({along[0].centre(), along[1].centre()}); }
  std::array<Vec2, 4> corners() const {
    return {
        axes.to_world({along[0].min, along[1].min}), axes.to_world({along[0].max, along[1].min}),
        axes.to_world({along[0].max, along[1].max}), axes.to_world({along[0].min, along[1].max})};
  }
  bool contains(Vec2 point) const {
    const Vec2 local = axes.to_local(point);
    return along[0].contains(local[0]) && along[1].contains(local[1]);
  }
  Footprint moved_by(Vec2 shift) const {
    const auto [u, v] = axes.to_local(shift);
    return {axes,
            {Interval{along[0].min + u, along[0].max + u}, {along[1].min + v, along[1].max + v}}};
  }
  Footprint widened(float margin) const {
    return {axes, {along[0].widened(margin), along[1].widened(margin)}};
  }
};

}  // namespace sightline::geometric
