// Working memory of the CUDA kernels.
#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>

#include "kernels/cuda/stream.hpp"

namespace sightline::cuda {

/// Uninitialised elements. The stream outlives the array.
template <class T, Memory Kind = Memory::kDevice>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Array(const Stream& stream) : memory_(nullptr, Release{&stream}) {}

  /// Growing discards the contents; a failure keeps them.
  Status reserve(std::int64_t count) {
    if (count <= capacity_) return {};
    const Result<void*> grown = stream().allocate(count * sizeof(T), Kind);
    if (!grown.ok()) return grown.status();
    memory_.reset(static_cast<T*>(*grown));
    capacity_ = count;
    return {};
  }

  /// These only enqueue, as Stream's do.
  Status upload(const T* host, std::int64_t count) const {
    return stream().copy(data(), host, count * sizeof(T), CopyKind::kToDevice);
  }
  Status download(T* host, std::int64_t count) const {
    return stream().copy(host, data(), count * sizeof(T), CopyKind::kToHost);
  }
  Status fill_bytes(std::uint8_t value, std::int64_t count) const {
    return stream().fill(data(), value, count * sizeof(T));
  }

  const Stream& stream() const { return *memory_.get_deleter().stream; }
  T* data() const { return memory_.get(); }
  std::int64_t capacity() const { return capacity_; }

 private:
  struct Release {
    const Stream* stream;
    void operator()(T* memory) const { stream->release(memory, Kind); }
  };

  std::unique_ptr<T, Release> memory_;
  std::int64_t capacity_ = 0;
};

template <class T>
using MappedArray = Array<T, Memory::kMapped>;

}  // namespace sightline::cuda
