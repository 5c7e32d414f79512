// The cell of each point, on the best vector instructions that the machine has.
#pragma once

#include <cstdint>

#include "core/point_positions.hpp"
#include "kernels/common/voxel_cell.hpp"

namespace sightline::cpu {

/// Whether a table with a slot for every key is small enough, as for most pillar grids: 2 MB.
constexpr bool has_direct_slots(const KeyLayout& layout) { return layout.bits() <= 19; }

/// Some consecutive points, few enough to stay in the first cache. Each step lists only the points
/// that it passes on, so that the next needs no branch for the others.
struct alignas(64) KeyBlock {
  static constexpr int kSize = 512;
  /// A vector store or a prefetch may reach this far past the end of a list.
  static constexpr int kSlack = 16;

  float x[kSize];
  float y[kSize];
  float z[kSize];

  /// For each listed point: its index in the block, and the slot at which to look for its cell.
  std::int32_t points[kSize + kSlack];
  std::uint32_t slots[kSize + kSlack];
  /// Not filled for a grid with direct slots, where the slot is the key.
  std::uint64_t keys[kSize];
  std::int32_t voxels[kSize];
  int count;
};

/// From the coordinates of `block.count` points, lists those on the grid with their keys and slots.
/// Returns how many points are not finite.
int find_voxel_keys(const VoxelGrid& grid, Lookahead ahead, KeyBlock& block);

}  // namespace sightline::cpu
