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

bool starts_as_npy(std::string_view bytes);

/// Reads the header in the first bytes of a file, and fails unless `file_size` is exactly what it
/// states. A sound file of anything but little-endian numbers gives StatusCode::kUnsupported.
Result<NpyArray> parse_npy(std::string_view start, std::size_t file_size);

}  // namespace sightline::io
