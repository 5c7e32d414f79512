// All that the back end asks of the CUDA runtime. runtime/ implements it on a GPU, and the tests
// implement it on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace sightline::cuda {

enum class Memory {
  kDevice,
  /// Page-locked host memory that kernels can write, at the same address. The host may read what
  /// they wrote once it has waited for the stream.
  kMapped,
};

enum class CopyKind { kToDevice, kToHost };

struct Geometry {
  std::uint32_t blocks;
  std::uint32_t threads_per_block;
};

/// One stream of one device. Any number of threads may call it at once, and each call leaves the
/// thread's current device as it was.
class Stream {
 public:
  /// `handle` is the caller's cudaStream_t, or null for a new one. Fails with kUnsupported if there
  /// is no driver or no such device.
  static Result<std::unique_ptr<Stream>> open(int device_index, void* handle);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  Device device() const { return {DeviceKind::kCuda, device_index_}; }
  void* handle() const { return handle_; }
  int multiprocessors() const { return multiprocessors_; }

  /// At least one byte, aligned to 256.
  Result<void*> allocate(std::size_t bytes, Memory kind) const;
  /// Waits for the device first.
  void release(void* memory, Memory kind) const noexcept;

  /// These only enqueue. Host memory must stay as it is until the next synchronize().
  Status copy(void* destination, const void* source, std::size_t bytes, CopyKind kind) const;
  Status fill(void* destination, std::uint8_t value, std::size_t bytes) const;
  /// For launch.hpp. `entry` is a kernel of one parameter, which is copied at once.
  Status launch(const void* entry, Geometry geometry, const void* parameter,
                std::size_t bytes) const;

  Status synchronize() const;

 private:
  Stream(int device_index, void* handle, bool owns_handle, int multiprocessors)
      : device_index_(device_index),
        handle_(handle),
        owns_handle_(owns_handle),
        multiprocessors_(multiprocessors) {}

  int device_index_;
  void* handle_;
  bool owns_handle_;
  int multiprocessors_;
};

}  // namespace sightline::cuda
