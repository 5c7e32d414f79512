#include "io/npy.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <type_traits>
#include <utility>

#include "core/bits.hpp"
#include "core/data_types.hpp"
#include "core/errors.hpp"
#include "io/text.hpp"

namespace sightline::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

constexpr std::array<std::pair<std::string_view, DataType>, 11> kTypeCodes{{
    {"f2", DataType::kFloat16},
    {"f4", DataType::kFloat32},
    {"f8", DataType::kFloat64},
    {"i1", DataType::kInt8},
    {"i2", DataType::kInt16},
    {"i4", DataType::kInt32},
    {"i8", DataType::kInt64},
    {"u1", DataType::kUint8},
    {"u2", DataType::kUint16},
    {"u4", DataType::kUint32},
    {"u8", DataType::kUint64},
}};

/// Takes the header, a Python dict, and all before it off the front of `bytes`.
Result<std::string_view> take_header(std::string_view& bytes, std::size_t file_size) {
  constexpr std::size_t kLengthAt = 8;
  if (bytes.size() < kLengthAt + sizeof(std::uint32_t) || !starts_as_npy(bytes)) {
    return invalid_argument("it does not start as an .npy file does; write it with numpy.save");
  }
  const bool first_version = bytes[kMagic.size()] == 1;
  const std::size_t start = kLengthAt + (first_version ? 2 : 4);
  const std::size_t length = first_version ? load_unaligned<std::uint16_t>(&bytes[kLengthAt])
                                           : load_unaligned<std::uint32_t>(&bytes[kLengthAt]);
  if (length > file_size - start) {
    return invalid_argument("size is {} bytes, expected {} for its header alone: it is truncated",
                            file_size, start + length);
  }
  if (length > bytes.size() - start) {
    return failure(StatusCode::kUnsupported, "the header has {} bytes, expected at most {}",
                   start + length, bytes.size());
  }
  const std::string_view header = bytes.substr(start, length);
  bytes.remove_prefix(start + length);
  return header;
}

/// The header's text from a key's value on; empty if the key is missing.
std::string_view value_of(std::string_view header, std::string_view key) {
  // A structured array may have a field that is named like a key.
  for (std::size_t at = header.find(key); at != std::string_view::npos; at = header.find(key)) {
    header = trimmed(header.substr(at + key.size()));
    if (starts_with(header, ":")) return trimmed(header.substr(1));
  }
  return {};
}

Result<DataType> parse_type(std::string_view descr) {
  const bool little_endian = starts_with(descr, "'<") || starts_with(descr, "'|");
  if (little_endian && descr.find('\'', 1) == 4) {
    if (const std::optional<DataType> type = npy_number_type(descr.substr(2, 2))) return *type;
  }
  return failure(StatusCode::kUnsupported,
                 "the dtype is {}, expected plain little-endian numbers; convert the array with "
                 "astype(numpy.float32)",
                 npy_dtype_excerpt(descr));
}

Dims reversed(const Dims& dims) {
  Dims result;
  for (int axis = dims.rank() - 1; axis >= 0; --axis) result.push_back(dims[axis]);
  return result;
}

Status check_size(const Dims& shape, DataType type, std::size_t bytes) {
  const double expected = npy_element_count(shape) * static_cast<double>(size_of(type));
  if (expected == static_cast<double>(bytes)) return {};
  return invalid_argument("it has {} bytes of data, expected {:.0f} for {} of shape {}{}", bytes,
                          expected, to_string(type), to_string(shape),
                          expected > static_cast<double>(bytes) ? ": it is truncated" : "");
}

}  // namespace

double NpyArray::at(std::int64_t row, std::int64_t column) const {
  return visit_type(type, [&](auto zero) -> double {
    using T = decltype(zero);
    const T value = load_unaligned<T>(data + (row * strides[0] + column * strides[1]) * sizeof(T));
    if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<double>(value);
    } else {
      return widen(value);
    }
  });
}

bool starts_as_npy(std::string_view bytes) { return starts_with(bytes, kMagic); }

std::optional<DataType> npy_number_type(std::string_view code) {
  for (const auto& [known, type] : kTypeCodes) {
    if (code == known) return type;
  }
  return std::nullopt;
}

std::optional<Dims> parse_npy_shape(std::string_view text) {
  if (!starts_with(text, "(")) return std::nullopt;
  Dims shape;
  while (!starts_with(text, ")")) {
    text = trimmed(text.substr(1));
    if (starts_with(text, ")")) break;
    std::int64_t size = -1;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), size).ptr;
    text = trimmed(text.substr(end - text.data()));
    shape.push_back(size);
    if (size < 0 || text.find_first_of(",)") != 0) return std::nullopt;
  }
  return shape;
}

double npy_element_count(const Dims& shape) {
  double count = 1;
  for (const std::int64_t size : shape) count *= static_cast<double>(size);
  return count;
}

std::string npy_dtype_excerpt(std::string_view descr) {
  if (starts_with(descr, "'")) return excerpt(descr.substr(1, descr.find('\'', 1) - 1));
  return excerpt(descr.substr(0, descr.find(", 'fortran_order'")));
}

Result<NpyHeader> parse_npy_header(std::string_view start, std::size_t file_size) {
  std::string_view rest = start;
  const Result<std::string_view> header = take_header(rest, file_size);
  if (!header.ok()) return header.status();
  const std::optional<Dims> shape = parse_npy_shape(value_of(*header, "'shape'"));
  const std::string_view order = value_of(*header, "'fortran_order'");
  const bool column_major = starts_with(order, "True");
  if (!shape || !(column_major || starts_with(order, "False"))) {
    return invalid_argument("the header is {}, expected a memory order and a shape",
                            excerpt(*header));
  }
  if (shape->too_long()) {
    return failure(StatusCode::kUnsupported, "the shape has more than {} axes", kMaxRank);
  }
  return NpyHeader{value_of(*header, "'descr'"), *shape, column_major, start.size() - rest.size()};
}

Result<NpyArray> parse_npy(std::string_view start, std::size_t file_size) {
  const Result<NpyHeader> header = parse_npy_header(start, file_size);
  if (!header.ok()) return header.status();
  const Result<DataType> type = parse_type(header->descr);
  if (!type.ok()) return type.status();
  const Dims& shape = header->shape;
  const char* const data = start.data() + header->bytes;
  SIGHTLINE_TRY(check_size(shape, *type, file_size - header->bytes));
  if (file_size == header->bytes) return NpyArray{*type, shape, shape, data};  // Strides go unused.
  const Dims strides = header->column_major ? reversed(contiguous_strides(reversed(shape)))
                                            : contiguous_strides(shape);
  return NpyArray{*type, shape, strides, data};
}

}  // namespace sightline::io
