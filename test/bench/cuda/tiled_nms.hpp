// The usual design of NMS on a GPU, as the baseline: a sort, a bit mask in tiles of 64 × 64 boxes
// with float32 polygon clipping, the mask copied back, and a reduction on the host. Unlike most
// versions it allocates nothing in a frame, copies into page-locked memory and skips the tiles
// below the diagonal.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/cuda/sorter.hpp"
#include "sightline/boxes.hpp"

namespace sightline::test {

class TiledNms {
 public:
  explicit TiledNms(const cuda::Stream& stream) : stream_(stream) {}

  /// By rotated IoU, of at least one valid box. Both arrays are on the device.
  Status run(const Box* boxes, const float* scores, int count, float threshold,
             std::vector<std::int64_t>& kept);

 private:
  Status reserve(int count);
  void reduce(int count, std::vector<std::int64_t>& kept);

  const cuda::Stream& stream_;
  cuda::Sorter sorter_{stream_};
  cuda::Array<std::uint64_t> keys_{stream_}, sorted_keys_{stream_}, mask_{stream_};
  cuda::Array<std::int32_t> indices_{stream_}, order_{stream_};
  cuda::MappedArray<std::uint64_t> host_mask_{stream_};
  cuda::MappedArray<std::int32_t> host_order_{stream_};
  std::vector<std::uint64_t> removed_;
};

}  // namespace sightline::test
