// From a run-time DataType to code for its C++ type.
#pragma once

#include <cstdint>

#include "core/bits.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

/// Calls `visitor` with a zero of the type's C++ counterpart.
template <class Visitor>
SIGHTLINE_PORTABLE decltype(auto) visit_type(DataType type, Visitor&& visitor) {
  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in their types
  switch (type) {
    case DataType::kBool:
      return visitor(bool{});
    case DataType::kInt8:
      return visitor(std::int8_t{});
    case DataType::kInt16:
      return visitor(std::int16_t{});
    case DataType::kInt32:
      return visitor(std::int32_t{});
    case DataType::kInt64:
      return visitor(std::int64_t{});
    case DataType::kUint8:
      return visitor(std::uint8_t{});
    case DataType::kUint16:
      return visitor(std::uint16_t{});
    case DataType::kUint32:
      return visitor(std::uint32_t{});
    case DataType::kUint64:
      return visitor(std::uint64_t{});
    case DataType::kFloat16:
      return visitor(Float16{});
    case DataType::kBFloat16:
      return visitor(BFloat16{});
    case DataType::kFloat64:
      return visitor(double{});
    case DataType::kFloat32:
      break;
  }
  // NOLINTEND(bugprone-branch-clone)
  return visitor(float{});
}

constexpr bool is_integer(DataType type) {
  return type >= DataType::kInt8 && type <= DataType::kUint64;
}

/// Any element as a float32, inline for use in loops.
template <class T>
SIGHTLINE_PORTABLE float widen(T value) {
  return static_cast<float>(value);
}

SIGHTLINE_PORTABLE float widen(BFloat16 value) {
  return bit_cast<float>(std::uint32_t{value.bits} << 16U);
}

SIGHTLINE_PORTABLE float widen(Float16 value) {
  const std::uint32_t sign = (value.bits & 0x8000U) << 16U;
  const std::uint32_t magnitude = value.bits & 0x7FFFU;
  if (magnitude < 0x0400U) {  // Zero or subnormal: a multiple of 2^-24.
    return bit_cast<float>(sign |
                           bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F));
  }
  const std::uint32_t exponent_shift = magnitude >= 0x7C00U ? 255 - 31 : 127 - 15;
  return bit_cast<float>(sign | ((magnitude << 13U) + (exponent_shift << 23U)));
}

}  // namespace sightline
