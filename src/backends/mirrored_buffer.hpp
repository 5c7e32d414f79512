// An array that both host code and a back end's kernels work on.
#pragma once

#include <cstdint>

#include "core/errors.hpp"
#include "core/scratch.hpp"
#include "sightline/device_buffer.hpp"

namespace sightline {

/// A device buffer and its copy on the host. Where the device is the host they are one array, and
/// upload() and download() cost nothing.
template <class T>
class MirroredBuffer {
 public:
  explicit MirroredBuffer(const Context& context)
      : device_(context), shared_(context.device() == Device{}) {}

  /// Growing discards the contents. May throw std::bad_alloc.
  Status reserve(std::int64_t count) {
    if (!shared_) host_.reserve(count);
    return device_.reserve(count * sizeof(T));
  }

  T* host() const { return shared_ ? static_cast<T*>(device_.data()) : host_.data(); }
  /// The start of the device's copy as a dense tensor.
  TensorView on_device(const Dims& shape) const { return device_.view(data_type_of<T>(), shape); }

  Status upload(std::int64_t count) {
    return shared_ ? Status() : device_.copy_from_host(host(), count * sizeof(T));
  }
  Status download(std::int64_t count) {
    return shared_ ? Status() : device_.copy_to_host(host(), count * sizeof(T));
  }

 private:
  DeviceBuffer device_;
  Scratch<T> host_;
  bool shared_;
};

}  // namespace sightline
