// The cell of each point, on the best vector instructions that the machine has.
#pragma once

#include <cstdint>

#include "kernels/common/voxel_cell.hpp"

namespace sightline::cpu {

/// Some consecutive points, few enough to stay in the first cache.
struct alignas(64) KeyBlock {
  static constexpr int kSize = 512;
  /// How far past its last point the hashes may be read, for prefetching.
  static constexpr int kSlack = 16;

  float x[kSize];
  float y[kSize];
  float z[kSize];
  /// kNoCellKey for a point that is off the grid or not finite.
  std::uint64_t keys[kSize];
  std::uint32_t hashes[kSize + kSlack];
};

struct Keyless {
  int all = 0;
  int non_finite = 0;
};

/// Fills the first `count` keys and hashes from the coordinates, and counts the points with no key.
Keyless find_voxel_keys(const VoxelGrid& grid, int count, KeyBlock& block);

}  // namespace sightline::cpu
