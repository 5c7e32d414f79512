// Memory on a context's device, for operands, workspaces and masks.
#pragma once

#include <cstddef>
#include <memory>

#include "sightline/context.hpp"
#include "sightline/export.hpp"
#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

/// Owns uninitialised bytes, aligned to 64. On the CPU back end they are ordinary host memory.
/// Threads may share a buffer while none reserves, moves or writes it.
class DeviceBuffer {
 public:
  /// An empty buffer.
  SIGHTLINE_API explicit DeviceBuffer(Context context = {});

  /// Makes room for at least `bytes`. Growing discards the contents; a failure keeps them.
  SIGHTLINE_API Status reserve(std::size_t bytes);

  /// Copy `bytes` between the host and the start of the buffer. Both are ordered with the work
  /// on the stream, and return once the host memory may be used again.
  SIGHTLINE_API Status copy_from_host(const void* source, std::size_t bytes);
  SIGHTLINE_API Status copy_to_host(void* destination, std::size_t bytes) const;

  void* data() const { return memory_.get(); }
  std::size_t capacity() const { return memory_ ? capacity_ : 0; }

  /// The start of the buffer as a dense tensor, which must fit.
  SIGHTLINE_API TensorView view(DataType type, const Dims& shape) const;

 private:
  struct Release {
    Context context;
    SIGHTLINE_API void operator()(void* memory) const;
  };
  const Context& context() const { return memory_.get_deleter().context; }
  Status check_copy(const void* host, std::size_t bytes) const;

  std::unique_ptr<void, Release> memory_;
  std::size_t capacity_ = 0;
};

}  // namespace sightline
