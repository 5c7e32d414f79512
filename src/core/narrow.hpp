// From float32 to the 16-bit floats: to the nearest, ties to even. A NaN becomes the quiet one of
// its sign.
#pragma once

#include <cstdint>

#include "core/bits.hpp"
#include "core/portable.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

/// `bits` without its lowest `count`, rounded.
SIGHTLINE_PORTABLE std::uint32_t rounded_shift(std::uint32_t bits, std::uint32_t count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1U)) >> count;
}

SIGHTLINE_PORTABLE BFloat16 narrow_to_bfloat16(float value) {
  const auto bits = bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7FFFFFFFU;
  const std::uint32_t narrow = magnitude > 0x7F800000U ? 0x7FC0U : rounded_shift(magnitude, 16);
  return {static_cast<std::uint16_t>((bits >> 16U & 0x8000U) | narrow)};
}

SIGHTLINE_PORTABLE Float16 narrow_to_float16(float value) {
  const auto bits = bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7FFFFFFFU;
  std::uint32_t narrow = magnitude > 0x7F800000U ? 0x7E00U : 0x7C00U;
  if (magnitude < bit_cast<std::uint32_t>(0x1p-14F)) {
    // Beside 0.5, a float32's last bit is worth a subnormal's.
    narrow =
        bit_cast<std::uint32_t>(bit_cast<float>(magnitude) + 0.5F) - bit_cast<std::uint32_t>(0.5F);
  } else if (magnitude < bit_cast<std::uint32_t>(0x1p16F)) {
    narrow = rounded_shift(magnitude - ((127U - 15U) << 23U), 13);
  }
  return {static_cast<std::uint16_t>((bits >> 16U & 0x8000U) | narrow)};
}

}  // namespace sightline
