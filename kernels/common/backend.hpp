// What a device must provide. src/ checks and decides; a Backend only computes.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

class HeadKernels;
class MaskWriter;
class OperatorKernels;
class PairKernels;
class VoxelKernels;

/// A device and one stream on it. Arguments are already checked. Any number of threads may call a
/// back end at once, so state that lasts between calls lives in the objects that it makes.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view name() const = 0;
  /// If this is the host, the back end's memory is ordinary memory and its work is done on return.
  virtual Device device() const = 0;
  virtual void* stream() const = 0;
  virtual int cores() const = 0;

  /// At least one byte, aligned to 64.
  virtual Result<void*> allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  /// Ordered with the stream's work; both return once the host memory may be used again.
  virtual Status copy_to_device(void* destination, const void* source, std::size_t bytes) = 0;
  virtual Status copy_to_host(void* destination, const void* source, std::size_t bytes) = 0;
  virtual Status synchronize() = 0;

  virtual OperatorKernels& operators() = 0;
  virtual std::unique_ptr<MaskWriter> make_mask_writer() = 0;

  /// Null where the device has none, and that work is done on the host by the CPU's kernels.
  virtual HeadKernels* heads() { return nullptr; }
  virtual PairKernels* pairs() { return nullptr; }
  virtual VoxelKernels* voxels() { return nullptr; }
};

}  // namespace sightline
