// NumPy's .npy format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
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

/// What the first bytes of a file say, whatever the dtype is.
struct NpyHeader {
  /// The header's text from the dtype on: a quoted code, or a list of fields.
  std::string_view descr;
  Dims shape;
  bool column_major = false;
  /// Where the data starts.
  std::size_t bytes = 0;
};

bool starts_as_npy(std::string_view bytes);

Result<NpyHeader> parse_npy_header(std::string_view start, std::size_t file_size);
/// From a code without its byte order, such as "f4".
std::optional<DataType> npy_number_type(std::string_view code);
/// From text that starts with a tuple of sizes.
std::optional<Dims> parse_npy_shape(std::string_view text);
/// A double, since the product of a damaged header's sizes may overflow an integer.
double npy_element_count(const Dims& shape);
/// The dtype for use in a message.
std::string npy_dtype_excerpt(std::string_view descr);

/// Reads the header in the first bytes of a file, and fails unless `file_size` is exactly what it
/// states. A sound file of anything but little-endian numbers gives StatusCode::kUnsupported.
Result<NpyArray> parse_npy(std::string_view start, std::size_t file_size);

}  // namespace sightline::io
