// Sine and cosine from additions and multiplications alone. Unlike the C library's, they give the
// same bits on every machine.
#pragma once

#include "sightline/boxes.hpp"

namespace sightline {

struct Direction {
  double cos = 1;
  double sin = 0;
};

/// The unit vector at `angle` radians. Good to 1e-14 within a few turns of 0.
constexpr Direction direction_at(double angle) {
  const auto half_turns = static_cast<long long>(angle / kPi + (angle < 0 ? -0.5 : 0.5));
  const double rest = angle - static_cast<double>(half_turns) * kPi;
  Direction series{1, 1};
  for (int power = 20; power > 0; power -= 2) {
    series.cos = 1 - series.cos * rest * rest / (power * (power - 1));
    series.sin = 1 - series.sin * rest * rest / (power * (power + 1));
  }
  const double sign = half_turns % 2 == 0 ? 1 : -1;
  return {sign * series.cos, sign * series.sin * rest};
}

}  // namespace sightline
