// The sort and the scan, which CUB does on a GPU. No other kernel has threads that cooperate.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/cuda/array.hpp"

namespace sightline::cuda {

/// Keys with their values, in device memory.
struct Pairs {
  std::uint64_t* keys;
  std::int32_t* values;
};

/// Both calls only enqueue. Input and output do not overlap.
class Sorter {
 public:
  explicit Sorter(const Stream& stream) : workspace_(stream) {}

  /// After this, calls on up to `count` elements allocate nothing.
  Status reserve(std::int32_t count);

  /// By the lowest `bits` bits of the keys, rising. It is stable.
  Status sort(Pairs input, Pairs output, std::int32_t count, int bits);
  /// output[i] is the sum of the inputs before i.
  Status exclusive_sum(const std::int32_t* input, std::int32_t* output, std::int32_t count);

 private:
  Array<std::byte> workspace_;
};

}  // namespace sightline::cuda
