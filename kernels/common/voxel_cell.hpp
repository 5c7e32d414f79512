// A cell of a voxel grid as one number, and where a hash table looks for it.
#pragma once

#include <cstdint>

#include "kernels/common/grid_cell.hpp"

namespace sightline {

struct VoxelGrid {
  GridAxis x;
  GridAxis y;
  GridAxis z;
};

struct VoxelCell {
  std::uint32_t x = 0;
  std::uint32_t y = 0;
  std::uint32_t z = 0;
};

inline constexpr unsigned kCellIndexBits = 20;
/// The key of a point that is in no cell.
inline constexpr std::uint64_t kNoCellKey = ~std::uint64_t{0};

constexpr std::uint64_t key_of(VoxelCell cell) {
  return cell.x | std::uint64_t{cell.y} << kCellIndexBits |
         std::uint64_t{cell.z} << (2 * kCellIndexBits);
}

constexpr VoxelCell cell_of(std::uint64_t key) {
  constexpr std::uint64_t kMask = (1U << kCellIndexBits) - 1;
  return {static_cast<std::uint32_t>(key & kMask),
          static_cast<std::uint32_t>(key >> kCellIndexBits & kMask),
          static_cast<std::uint32_t>(key >> (2 * kCellIndexBits) & kMask)};
}

/// Any number of its low bits index a table. A patch of 4 by 4 cells shares all but the lowest
/// four, and so a cache line: a lidar's next point is seldom far from its last.
constexpr std::uint32_t hash_of(VoxelCell cell) {
  std::uint32_t patch =
      (cell.x >> 2U) * 0x9E3779B1U + (cell.y >> 2U) * 0x85EBCA77U + cell.z * 0xC2B2AE3DU;
  patch = (patch ^ patch >> 15U) * 0x2C1B3C6DU;
  return patch ^ patch >> 15U ^ ((cell.x & 3U) | (cell.y & 3U) << 2U);
}

}  // namespace sightline
