// Directions that, unlike the C library's sine and cosine, have the same bits on every machine.
#pragma once

#include "core/elementary.hpp"
#include "sightline/boxes.hpp"

namespace sightline {

using Direction = elementary::UnitVector;

/// The unit vector at `angle` radians. Good to 1e-14 within a few turns of 0.
constexpr Direction direction_at(double angle) {
  const auto quarters = static_cast<std::int64_t>(angle / (kPi / 2) + (angle < 0 ? -0.5 : 0.5));
  return elementary::unit_vector(static_cast<std::uint64_t>(quarters),
                                 angle - static_cast<double>(quarters) * (kPi / 2));
}

}  // namespace sightline
