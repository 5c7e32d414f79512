// Numbers cells by first appearance. A small grid has a slot for each cell; any other has a hash
// table whose size follows the voxels of the frame.
#pragma once

#include <cstdint>

#include "core/scratch.hpp"
#include "kernels/cpu/voxel_keys.hpp"

namespace sightline::cpu {

class VoxelTable {
 public:
  /// Throws std::bad_alloc.
  explicit VoxelTable(const VoxelGrid& grid);

  /// Makes room for frames of up to `voxels` voxels, or throws std::bad_alloc.
  void reserve(std::int64_t voxels);

  /// Begins a frame of `points` points that numbers at most `limit` voxels, which there is room
  /// for.
  void start(std::int64_t limit, std::int64_t points);

  /// Gives each listed point its voxel, and unlists those whose cells came after the limit.
  void number(KeyBlock& block);

  std::int32_t size() const { return size_; }

  /// int32 [size(), 3] as z, y, x.
  void write_coords(std::int32_t* coords) const;

 private:
  void forget_voxels();
  void make_room(std::int64_t voxels);
  template <class Slots>
  void number_with(Slots slots, KeyBlock& block);
  // One key comes before the first voxel's, so that an empty slot, -1, can be followed too.
  std::uint64_t* keys() const { return keys_.data() + 1; }

  KeyLayout layout_;
  // A slot holds only a voxel's number, to keep the table small; the voxel has the key.
  Scratch<std::int32_t> slots_;
  Scratch<std::uint64_t> keys_;
  std::int64_t slot_count_ = 0;
  std::int32_t size_ = 0;
  std::int32_t limit_ = 0;
};

}  // namespace sightline::cpu
