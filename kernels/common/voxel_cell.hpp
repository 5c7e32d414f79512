// A cell of a voxel grid as one number, and where a hash table looks for it.
#pragma once

#include <cstdint>

#include "core/bits.hpp"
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

/// Gives each cell of a grid its own number, by laying the bits of z, y and x side by side.
class KeyLayout {
 public:
  constexpr explicit KeyLayout(const VoxelGrid& grid)
      : y_shift_(bit_width(grid.x.cells - 1)),
        z_shift_(y_shift_ + bit_width(grid.y.cells - 1)),
        bits_(z_shift_ + bit_width(grid.z.cells - 1)) {}

  constexpr int bits() const { return bits_; }

  /// `Key` is unsigned and has more than bits() bits.
  template <class Key>
  constexpr Key key_of(VoxelCell cell) const {
    return Key{cell.x} | Key{cell.y} << y_shift_ | Key{cell.z} << z_shift_;
  }

  constexpr VoxelCell cell_of(std::uint64_t key) const {
    const std::uint64_t in_layer = key & ((std::uint64_t{1} << z_shift_) - 1);
    return {static_cast<std::uint32_t>(key & ((std::uint64_t{1} << y_shift_) - 1)),
            static_cast<std::uint32_t>(in_layer >> y_shift_),
            static_cast<std::uint32_t>(key >> z_shift_)};
  }

 private:
  int y_shift_;
  int z_shift_;
  int bits_;
};

/// Any number of its low bits index a table. A patch of 4 by 4 cells shares all but the lowest
/// four, and so a cache line: a lidar's next point is seldom far from its last.
constexpr std::uint32_t hash_of(VoxelCell cell) {
  std::uint32_t patch =
      (cell.x >> 2U) * 0x9E3779B1U + (cell.y >> 2U) * 0x85EBCA77U + cell.z * 0xC2B2AE3DU;
  patch = (patch ^ patch >> 15U) * 0x2C1B3C6DU;
  return patch ^ patch >> 15U ^ ((cell.x & 3U) | (cell.y & 3U) << 2U);
}

}  // namespace sightline
