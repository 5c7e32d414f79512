// Scores as integers that sort in visiting order.
#pragma once

#include <cstdint>

#include "core/bits.hpp"
#include "core/portable.hpp"

namespace sightline {

inline constexpr std::uint32_t kNanKey = 0xFFFFFFFFU;

/// Rises as the score falls; -0 equals 0.
SIGHTLINE_PORTABLE std::uint32_t score_key(float score) {
  const auto bits = bit_cast<std::int32_t>(score);
  const std::int32_t magnitude = bits & 0x7FFFFFFF;
  const std::int32_t ordered = bits < 0 ? -magnitude : magnitude;
  return magnitude > 0x7F800000 ? kNanKey : 0x7F800000U - static_cast<std::uint32_t>(ordered);
}

/// Equal scores go by rising index.
SIGHTLINE_PORTABLE std::uint64_t rank_key(float score, std::int32_t index) {
  return std::uint64_t{score_key(score)} << 32U | static_cast<std::uint32_t>(index);
}

}  // namespace sightline
