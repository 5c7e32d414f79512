#include "kernels/cpu/voxel_table.hpp"

#include <algorithm>

#include "core/bits.hpp"

namespace sightline::cpu {
namespace {

// Beyond every voxel's number.
constexpr std::uint32_t kEmpty = ~std::uint32_t{0};
// Odd, so that a search reaches every slot, and past the cache line that a full patch takes.
constexpr std::uint32_t kProbeStep = 17;

// At most a quarter full: a collision costs a mispredicted branch.
std::int64_t slots_for(std::int64_t voxels) {
  return std::int64_t{4} << bit_width(std::max<std::int64_t>(voxels, 16) - 1);
}

// One frame's table, in values that stores to the arrays cannot change.
struct Probe {
  std::uint32_t* slots;
  std::uint64_t* keys;
  std::uint32_t mask;

  // The voxel of a key that is not in the table is `next`, and keys[next] is set to match. So new
  // and known cells, which follow each other unpredictably, take the same branches.
  std::uint32_t find(std::uint64_t key, std::uint32_t next, std::uint32_t& slot) const {
    keys[next] = key;
    for (;; slot += kProbeStep) {
      slot &= mask;
      const std::uint32_t voxel = std::min(slots[slot], next);
      if (__builtin_expect(static_cast<long>(keys[voxel] == key), 1) != 0) return voxel;
    }
  }

  void prefetch(const KeyBlock& block, int point) const {
    __builtin_prefetch(slots + (block.hashes[point + KeyBlock::kSlack] & mask));
  }
};

}  // namespace

void VoxelTable::reserve(std::int64_t voxels) {
  slots_.reserve(slots_for(voxels));
  keys_.reserve(voxels + 1);
}

void VoxelTable::start(std::int64_t limit, std::int64_t expected) {
  limit_ = static_cast<std::uint32_t>(limit);
  size_ = 0;
  slot_count_ = 0;
  make_room(expected + KeyBlock::kSize);
}

void VoxelTable::make_room(std::int64_t voxels) {
  const std::int64_t needed = slots_for(std::min<std::int64_t>(voxels, limit_));
  if (needed <= slot_count_) return;
  slot_count_ = needed;
  std::uint32_t* const slots = slots_.data();
  const auto mask = static_cast<std::uint32_t>(slot_count_ - 1);
  std::fill_n(slots, slot_count_, kEmpty);
  for (std::uint32_t voxel = 0, count = size_; voxel < count; ++voxel) {
    std::uint32_t slot = hash_of(cell_of(keys_[voxel]));
    while (slots[slot & mask] != kEmpty) slot += kProbeStep;
    slots[slot & mask] = voxel;
  }
}

void VoxelTable::number(const KeyBlock& block, int count, Lookahead ahead, std::int32_t* voxels) {
  make_room(std::int64_t{size_} + count);
  number_at_limit(block, number_below_limit(block, count, ahead, voxels), count, ahead, voxels);
}

// Returns how many points it got through.
int VoxelTable::number_below_limit(const KeyBlock& block, int count, Lookahead ahead,
                                   std::int32_t* voxels) {
  const Probe probe{slots_.data(), keys_.data(), static_cast<std::uint32_t>(slot_count_ - 1)};
  const std::uint32_t limit = limit_;
  std::uint32_t next = size_;
  int i = 0;
  for (; i < count && next < limit; ++i) {
    ahead.fetch(i);
    probe.prefetch(block, i);
    std::uint32_t voxel = kEmpty;
    if (block.keys[i] != kNoCellKey) {
      std::uint32_t slot = block.hashes[i];
      voxel = probe.find(block.keys[i], next, slot);
      probe.slots[slot] = voxel;
      next += static_cast<std::uint32_t>(voxel == next);
    }
    voxels[i] = static_cast<std::int32_t>(voxel);
  }
  size_ = next;
  return i;
}

void VoxelTable::number_at_limit(const KeyBlock& block, int first, int count, Lookahead ahead,
                                 std::int32_t* voxels) {
  const Probe probe{slots_.data(), keys_.data(), static_cast<std::uint32_t>(slot_count_ - 1)};
  const std::uint32_t next = size_;
  for (int i = first; i < count; ++i) {
    ahead.fetch(i);
    probe.prefetch(block, i);
    std::uint32_t voxel = kEmpty;
    if (block.keys[i] != kNoCellKey) {
      std::uint32_t slot = block.hashes[i];
      probe.find(block.keys[i], next, slot);
      voxel = probe.slots[slot];
    }
    voxels[i] = static_cast<std::int32_t>(voxel);
  }
}

void VoxelTable::write_coords(std::int32_t* coords) const {
  const std::uint64_t* const keys = keys_.data();
  for (std::int64_t voxel = 0, count = size_; voxel < count; ++voxel) {
    const VoxelCell cell = cell_of(keys[voxel]);
    coords[3 * voxel] = static_cast<std::int32_t>(cell.z);
    coords[3 * voxel + 1] = static_cast<std::int32_t>(cell.y);
    coords[3 * voxel + 2] = static_cast<std::int32_t>(cell.x);
  }
}

}  // namespace sightline::cpu
