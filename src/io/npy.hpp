// NumPy's .npy format.
#pragma once

#include <cstdint>
#include <string_view>

#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace sightline::io {

/// An array within the bytes of its file, where it need not be aligned.
struct NpyArray {
  DataType type = DataType::kFloat32;
  Dims shape;
  /// In elements, for either memory order.
  Dims strides;
  const char* data = nullptr;

  /// An element of an array of rank 2.
  double at(std::int64_t row, std::int64_t column) const;
};

/// Takes little-endian numbers. Fails unless the bytes hold exactly what their header states.
Result<NpyArray> parse_npy(std::string_view bytes);

}  // namespace sightline::io
