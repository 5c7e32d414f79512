// The conversion of a value to any element type, with one rounding and no wrapping.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/bits.hpp"
#include "core/narrow.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

/// A float32 that rounds to a 16-bit float as `value` itself would: an inexact one is cut toward
/// zero and gets its last bit set, so that it is never taken for a tie.
SIGHTLINE_PORTABLE float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::isnan(value)) return nearest;
  const std::uint32_t overshoot = std::fabs(nearest) > std::fabs(value) ? 1 : 0;
  return bit_cast<float>((bit_cast<std::uint32_t>(nearest) - overshoot) | 1U);
}

SIGHTLINE_PORTABLE float round_to_odd(std::uint64_t value) {
  constexpr std::uint64_t kBeyondDouble = 0x7FF;  // The bits that a float64 may have no room for.
  if (value >> std::numeric_limits<double>::digits != 0 && (value & kBeyondDouble) != 0) {
    value = (value & ~kBeyondDouble) | (kBeyondDouble + 1);
  }
  return round_to_odd(static_cast<double>(value));
}

SIGHTLINE_PORTABLE float round_to_odd(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  return value < 0 ? -round_to_odd(0 - bits) : round_to_odd(bits);
}

/// Toward zero and into the range of the integer type To; NaN gives 0.
template <class To, class From>
SIGHTLINE_PORTABLE To saturate(From value) {
  constexpr To kLowest = std::numeric_limits<To>::lowest();
  constexpr To kHighest = std::numeric_limits<To>::max();
  if constexpr (std::is_floating_point_v<From>) {
    if (std::isnan(value)) return 0;
    if (value >= static_cast<From>(kHighest)) return kHighest;
  } else {
    if (value > 0 && static_cast<std::uint64_t>(value) > std::uint64_t{kHighest}) return kHighest;
  }
  if constexpr (std::is_signed_v<From>) {
    if (value < static_cast<From>(kLowest)) return kLowest;
  }
  return static_cast<To>(value);
}

/// From is int64, uint64 or float64, one of which holds any element exactly.
template <class To, class From>
SIGHTLINE_PORTABLE To element_cast(From value) {
  if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (std::is_integral_v<To>) {
    return saturate<To>(value);
  } else if constexpr (std::is_same_v<To, Float16>) {
    return narrow_to_float16(round_to_odd(value));
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return narrow_to_bfloat16(round_to_odd(value));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace sightline
