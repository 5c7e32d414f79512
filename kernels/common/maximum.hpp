// The largest element of any type, from integer comparisons alone.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "core/data_types.hpp"
#include "kernels/common/element_cast.hpp"

namespace sightline {

/// The extremes of some elements' bits, read as integers. They settle the maximum of every type,
/// NaN and the sign of zero included, so that one kernel serves each element size, and parts may
/// be merged in any order.
struct BitExtremes {
  std::int64_t signed_max = std::numeric_limits<std::int64_t>::min();
  std::int64_t signed_min = std::numeric_limits<std::int64_t>::max();
  std::uint64_t unsigned_max = 0;

  constexpr void merge(const BitExtremes& other) {
    signed_max = std::max(signed_max, other.signed_max);
    signed_min = std::min(signed_min, other.signed_min);
    unsigned_max = std::max(unsigned_max, other.unsigned_max);
  }
};

template <class Float>
SIGHTLINE_PORTABLE double float_from_bits(std::uint64_t bits) {
  if constexpr (std::is_same_v<Float, double>) {
    return bit_cast<double>(bits);
  } else if constexpr (std::is_same_v<Float, float>) {
    return bit_cast<float>(static_cast<std::uint32_t>(bits));
  } else {
    return widen(Float{static_cast<std::uint16_t>(bits)});
  }
}

/// The largest of the elements of type T, as an int64, uint64 or float64.
template <class T>
SIGHTLINE_PORTABLE auto maximum_of(const BitExtremes& extremes) {
  if constexpr (std::is_same_v<T, bool>) {
    return std::uint64_t{extremes.unsigned_max != 0};
  } else if constexpr (std::is_unsigned_v<T>) {
    return extremes.unsigned_max;
  } else if constexpr (std::is_integral_v<T>) {
    return extremes.signed_max;
  } else {
    // Floats are sign and magnitude: among negative ones the smallest bits are the largest value,
    // and a NaN has the largest bits of its sign.
    const bool all_negative = extremes.signed_max < 0;
    const double largest =
        float_from_bits<T>(all_negative ? extremes.signed_min : extremes.signed_max);
    const bool any_nan =
        std::isnan(largest) || std::isnan(float_from_bits<T>(extremes.unsigned_max));
    return any_nan ? std::numeric_limits<double>::quiet_NaN() : largest;
  }
}

/// Writes the maximum of elements of `input_type` as one element of `output_type`.
SIGHTLINE_PORTABLE void store_maximum(const BitExtremes& extremes, DataType input_type,
                                      DataType output_type, void* output) {
  const auto store = [&](auto largest) {
    visit_type(output_type, [&](auto element) {
      element = element_cast<decltype(element)>(largest);
      memcpy(output, &element, sizeof(element));
    });
  };
  visit_type(input_type, [&](auto element) { store(maximum_of<decltype(element)>(extremes)); });
}

}  // namespace sightline
