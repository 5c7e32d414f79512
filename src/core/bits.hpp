// Bit-level helpers.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/portable.hpp"

namespace sightline {

/// Reads a T from memory of any alignment.
template <class T>
SIGHTLINE_PORTABLE T load_unaligned(const void* memory) {
  T value;
  memcpy(&value, memory, sizeof(T));
  return value;
}

template <class To, class From>
SIGHTLINE_PORTABLE To bit_cast(const From& value) {
  static_assert(sizeof(To) == sizeof(From));
  return load_unaligned<To>(&value);
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// The number of bits that `value` needs; 0 for 0.
constexpr int bit_width(std::uint64_t value) {
  return value == 0 ? 0 : 64 - __builtin_clzll(value);
}

}  // namespace sightline
