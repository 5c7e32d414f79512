// The operators' vector loops, over elements that lie side by side. None of them reads or writes
// past the elements that it is given.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/common/maximum.hpp"
#include "sightline/tensor.hpp"

namespace sightline::cpu {

/// An output this large would not stay in the caches. Streaming it past them saves reading each
/// line before it is overwritten.
inline constexpr std::size_t kLeastStreamedBytes = std::size_t{12} << 20U;

/// Makes kBytes of output from the kBytes of input at `source`: byte i is their byte picks[i].
struct BytePicks {
  static constexpr int kBytes = 16;
  std::array<std::uint8_t, kBytes> picks;
  std::int64_t source;
};

/// The loops for one element type. An output may be the same memory as an input.
struct DenseKernels {
  void (*floor)(const std::byte* input, std::byte* output, std::int64_t count);
  BitExtremes (*extremes)(const std::byte* input, std::int64_t count);
  void (*select)(const std::byte* condition, const std::byte* a, const std::byte* b,
                 std::byte* output, std::int64_t count);
  /// Fills `bytes` of output, at least BytePicks::kBytes, from one entry after another. The last
  /// entry makes the bytes that end the output. Not in place.
  void (*pick_bytes)(const std::byte* input, const BytePicks* entries, std::byte* output,
                     std::int64_t bytes);
  /// The same past the caches, for an output and size that are multiples of BytePicks::kBytes. The
  /// thread must call hwy::FlushStream() before another may read the output.
  decltype(pick_bytes) stream_picked_bytes;
};

/// For the instruction set that dispatch picks now.
DenseKernels dense_kernels(DataType type);

/// Calls `visitor` with a zero of the unsigned integer type of this many bytes: 1, 2, 4 or 8.
template <class Visitor>
decltype(auto) visit_size(std::int64_t bytes, Visitor&& visitor) {
  if (bytes == 1) return visitor(std::uint8_t{});
  if (bytes == 2) return visitor(std::uint16_t{});
  if (bytes == 4) return visitor(std::uint32_t{});
  return visitor(std::uint64_t{});
}

}  // namespace sightline::cpu
