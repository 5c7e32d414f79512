// Non-owning views of strided tensors, on the host or on a device.
//
// Values have the units of the call that takes them. Any thread may call the functions here, and
// threads may share a view while none writes through it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "sightline/export.hpp"

namespace sightline {

enum class DataType {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
};

/// The bits of an IEEE binary16 value.
struct Float16 {
  std::uint16_t bits = 0;
};

/// The upper 16 bits of a float32.
struct BFloat16 {
  std::uint16_t bits = 0;
};

SIGHTLINE_API float to_float(Float16 value);
SIGHTLINE_API float to_float(BFloat16 value);
/// Rounds to the nearest value, ties to even.
SIGHTLINE_API Float16 to_float16(float value);
SIGHTLINE_API BFloat16 to_bfloat16(float value);

/// Bytes in one element.
SIGHTLINE_API std::size_t size_of(DataType type);
/// NumPy's name, such as "float32".
SIGHTLINE_API std::string_view to_string(DataType type);

template <class T>
constexpr DataType data_type_of() {
  using U = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<U, bool>) {
    return DataType::kBool;
  } else if constexpr (std::is_integral_v<U>) {
    constexpr int kWidthStep = sizeof(U) == 8 ? 3 : sizeof(U) / 2;
    constexpr DataType kNarrowest = std::is_signed_v<U> ? DataType::kInt8 : DataType::kUint8;
    return static_cast<DataType>(static_cast<int>(kNarrowest) + kWidthStep);
  } else if constexpr (std::is_same_v<U, Float16>) {
    return DataType::kFloat16;
  } else if constexpr (std::is_same_v<U, BFloat16>) {
    return DataType::kBFloat16;
  } else if constexpr (std::is_same_v<U, float>) {
    return DataType::kFloat32;
  } else {
    static_assert(std::is_same_v<U, double>, "not an element type of a tensor");
    return DataType::kFloat64;
  }
}

enum class DeviceKind { kCpu, kCuda, kAscend };

/// Where memory lives. The default is the host.
struct Device {
  DeviceKind kind = DeviceKind::kCpu;
  int index = 0;

  friend bool operator==(Device a, Device b) { return a.kind == b.kind && a.index == b.index; }
  friend bool operator!=(Device a, Device b) { return !(a == b); }
};

/// "cpu", "cuda:0" and so on.
SIGHTLINE_API std::string to_string(Device device);

inline constexpr int kMaxRank = 8;

/// A shape or its strides, stored without allocation. A list of more than kMaxRank values is not
/// stored: it is marked too_long(), and any call that is given it fails with a status.
class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<std::int64_t> values) {
    for (const std::int64_t value : values) push_back(value);
  }

  void push_back(std::int64_t value) {
    if (rank_ < kMaxRank) {
      values_[rank_++] = value;
    } else {
      too_long_ = true;
    }
  }

  int rank() const { return rank_; }
  bool too_long() const { return too_long_; }
  std::int64_t& operator[](int axis) { return values_[axis]; }
  std::int64_t operator[](int axis) const { return values_[axis]; }
  const std::int64_t* begin() const { return values_.data(); }
  const std::int64_t* end() const { return values_.data() + rank_; }

  friend bool operator==(const Dims& a, const Dims& b) {
    return a.rank_ == b.rank_ && a.too_long_ == b.too_long_ && a.values_ == b.values_;
  }
  friend bool operator!=(const Dims& a, const Dims& b) { return !(a == b); }

 private:
  std::array<std::int64_t, kMaxRank> values_{};
  int rank_ = 0;
  bool too_long_ = false;
};

/// "[7, 100]".
SIGHTLINE_API std::string to_string(const Dims& dims);
/// The product of a shape's sizes; 1 at rank 0.
SIGHTLINE_API std::int64_t element_count(const Dims& shape);
/// The strides of a dense row-major tensor.
SIGHTLINE_API Dims contiguous_strides(const Dims& shape);

/// Use TensorView for outputs and ConstTensorView for inputs. `data` points at the element with
/// all indices 0 and is aligned for its type. Strides count elements; those of an input may be
/// zero or negative.
template <class Void>
struct BasicTensorView {
  Void* data = nullptr;
  DataType type = DataType::kFloat32;
  Dims shape;
  Dims strides;
  Device device;

  BasicTensorView() = default;
  BasicTensorView(Void* first, DataType element_type, const Dims& sizes, const Dims& steps,
                  Device location = {})
      : data(first), type(element_type), shape(sizes), strides(steps), device(location) {}

  /// Host elements with the given strides.
  template <class T>
  BasicTensorView(T* first, const Dims& sizes, const Dims& steps)
      : BasicTensorView(first, data_type_of<T>(), sizes, steps) {}

  /// Dense row-major host elements.
  template <class T>
  BasicTensorView(T* first, const Dims& sizes)
      : BasicTensorView(first, sizes, contiguous_strides(sizes)) {}

  /// A writable view also serves as a read-only one.
  template <class Other, class = std::enable_if_t<std::is_convertible_v<Other*, Void*>>>
  BasicTensorView(const BasicTensorView<Other>& other)
      : BasicTensorView(other.data, other.type, other.shape, other.strides, other.device) {}
};

using TensorView = BasicTensorView<void>;
using ConstTensorView = BasicTensorView<const void>;

}  // namespace sightline
