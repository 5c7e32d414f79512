// Reading a caller's boxes, scores and labels one at a time, on the host or on a device.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/data_types.hpp"
#include "core/portable.hpp"
#include "kernels/common/box_columns.hpp"

namespace sightline {

/// `type` is float32 or float16.
SIGHTLINE_PORTABLE float float_at(const void* data, DataType type, std::int64_t offset) {
  return type == DataType::kFloat32 ? static_cast<const float*>(data)[offset]
                                    : widen(static_cast<const Float16*>(data)[offset]);
}

template <class T>
constexpr bool fits_int32(T label) {
  // Shifted, the labels that fit are those with no bit above this many.
  constexpr int kBits = std::is_signed_v<T> ? 32 : 31;
  constexpr std::uint64_t kShift = std::is_signed_v<T> ? std::uint64_t{1} << 31U : 0;
  return (static_cast<std::uint64_t>(label) + kShift) >> kBits == 0;
}

struct ReadBox {
  /// Fields that the metric does not read are 0.
  Box box;
  bool valid = true;

  /// Of a bounding circle, with room for float32 rounding and underflow. NaN if invalid.
  SIGHTLINE_PORTABLE float radius() const {
    return valid ? std::sqrt(box.dx * box.dx + box.dy * box.dy) * 0.50001F + 1e-18F
                 : std::numeric_limits<float>::quiet_NaN();
  }
};

SIGHTLINE_PORTABLE ReadBox read_box(const BoxesView& boxes, Metric metric, std::int64_t index) {
  float values[kBoxFields] = {};
  bool valid = true;
  for (int row = 0; row < kBoxFields; ++row) {
    const auto field = static_cast<BoxField>(row);
    if (!metric_reads(metric, field)) continue;
    values[row] =
        float_at(boxes.data, boxes.type, row * boxes.field_stride + index * boxes.box_stride);
    valid = valid && is_valid(field, values[row]);
  }
  return {{values[0], values[1], values[2], values[3], values[4], values[5], values[6]}, valid};
}

/// Of two circles whose centres are (dx, dy) apart. False if a radius is NaN.
SIGHTLINE_PORTABLE bool circles_meet(float dx, float dy, float radii) {
  return dx * dx + dy * dy <= radii * radii;
}

}  // namespace sightline
