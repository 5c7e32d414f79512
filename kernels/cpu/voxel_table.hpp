// Numbers cells by first appearance, in a hash table whose size follows the voxels of the frame.
#pragma once

#include <cstdint>

#include "core/point_positions.hpp"
#include "core/scratch.hpp"
#include "kernels/cpu/voxel_keys.hpp"

namespace sightline::cpu {

class VoxelTable {
 public:
  /// Makes room for frames of up to `voxels` voxels, or throws std::bad_alloc.
  void reserve(std::int64_t voxels);

  /// Begins a frame that numbers at most `limit` voxels, which is within the reserved room.
  /// `expected` is a guess at their number, and affects only the time.
  void start(std::int64_t limit, std::int64_t expected);

  /// Writes the voxel of each of the block's first `count` points, or -1 if the point has no key
  /// or its cell came after the limit.
  void number(const KeyBlock& block, int count, Lookahead ahead, std::int32_t* voxels);

  std::int32_t size() const { return static_cast<std::int32_t>(size_); }

  /// int32 [size(), 3] as z, y, x.
  void write_coords(std::int32_t* coords) const;

 private:
  void make_room(std::int64_t voxels);
  int number_below_limit(const KeyBlock& block, int count, Lookahead ahead, std::int32_t* voxels);
  void number_at_limit(const KeyBlock& block, int first, int count, Lookahead ahead,
                       std::int32_t* voxels);

  // A slot holds only a voxel's number, to keep the table small; the voxel has the key.
  Scratch<std::uint32_t> slots_;
  Scratch<std::uint64_t> keys_;
  std::int64_t slot_count_ = 0;
  std::uint32_t size_ = 0;
  std::uint32_t limit_ = 0;
};

}  // namespace sightline::cpu
