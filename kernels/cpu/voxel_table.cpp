#include "kernels/cpu/voxel_table.hpp"

#include <algorithm>

#include "core/bits.hpp"

namespace sightline::cpu {
namespace {

constexpr std::int32_t kEmpty = -1;
// Odd, so that a search reaches every slot, and past the cache line that a full patch takes.
constexpr std::uint32_t kProbeStep = 17;

// At most a quarter full: a collision costs a mispredicted branch.
std::int64_t slots_for(std::int64_t voxels) {
  return std::int64_t{4} << bit_width(std::max<std::int64_t>(voxels, 16) - 1);
}

// Both kinds of table find the slot that holds a listed point's voxel, or is empty and ready for
// it.
struct DirectSlots {
  std::int32_t* slots;

  static std::uint64_t key(const KeyBlock& block, int i) { return block.slots[i]; }
  std::int32_t* first_try(const KeyBlock& block, int i) const { return slots + block.slots[i]; }
  std::int32_t* find(const KeyBlock& block, int i) const { return first_try(block, i); }
};

struct HashedSlots {
  std::int32_t* slots;
  const std::uint64_t* keys;
  std::uint32_t mask;

  static std::uint64_t key(const KeyBlock& block, int i) { return block.keys[i]; }
  std::int32_t* first_try(const KeyBlock& block, int i) const {
    return slots + (block.slots[i] & mask);
  }
  std::int32_t* find(const KeyBlock& block, int i) const {
    for (std::uint32_t slot = block.slots[i];; slot += kProbeStep) {
      const std::int64_t voxel = slots[slot & mask];
      const std::uint64_t collision = (keys[voxel] ^ block.keys[i]) & ~(voxel >> 63);
      if (__builtin_expect(static_cast<long>(collision), 0) == 0) return slots + (slot & mask);
    }
  }
};

}  // namespace

VoxelTable::VoxelTable(const VoxelGrid& grid) : layout_(grid) {
  if (!has_direct_slots(layout_)) return;
  slot_count_ = std::int64_t{1} << layout_.bits();
  slots_.reserve(slot_count_);
  std::fill_n(slots_.data(), slot_count_, kEmpty);
}

void VoxelTable::reserve(std::int64_t voxels) {
  forget_voxels();
  if (!has_direct_slots(layout_)) slots_.reserve(slots_for(voxels));
  keys_.reserve(voxels + 2);
  keys_[0] = 0;
}

void VoxelTable::start(std::int64_t limit, std::int64_t points) {
  // A good guess spares the table its growing, and has no other effect.
  const std::int64_t expected = size_ > 0 ? size_ : points / 4;
  limit_ = static_cast<std::int32_t>(limit);
  forget_voxels();
  if (!has_direct_slots(layout_)) make_room(expected + KeyBlock::kSize);
}

void VoxelTable::forget_voxels() {
  if (has_direct_slots(layout_)) {
    for (std::int32_t voxel = 0, count = size_; voxel < count; ++voxel) {
      slots_.data()[keys()[voxel]] = kEmpty;
    }
  } else {
    slot_count_ = 0;
  }
  size_ = 0;
}

void VoxelTable::make_room(std::int64_t voxels) {
  const std::int64_t needed = slots_for(std::min<std::int64_t>(voxels, limit_));
  if (needed <= slot_count_) return;
  slot_count_ = needed;
  std::int32_t* const slots = slots_.data();
  const auto mask = static_cast<std::uint32_t>(slot_count_ - 1);
  std::fill_n(slots, slot_count_, kEmpty);
  for (std::int32_t voxel = 0, count = size_; voxel < count; ++voxel) {
    std::uint32_t slot = hash_of(layout_.cell_of(keys()[voxel]));
    while (slots[slot & mask] != kEmpty) slot += kProbeStep;
    slots[slot & mask] = voxel;
  }
}

void VoxelTable::number(KeyBlock& block) {
  if (has_direct_slots(layout_)) {
    // Past the list are keys of earlier points and marks of points off the grid.
    std::fill_n(block.slots + block.count, KeyBlock::kSlack, 0);
    return number_with(DirectSlots{slots_.data()}, block);
  }
  make_room(std::int64_t{size_} + block.count);
  number_with(HashedSlots{slots_.data(), keys(), static_cast<std::uint32_t>(slot_count_ - 1)},
              block);
}

// New and known cells follow each other unpredictably, so both take the same branches.
template <class Slots>
void VoxelTable::number_with(Slots slots, KeyBlock& block) {
  std::uint64_t* const voxel_keys = keys();
  const int count = block.count;
  const std::int32_t limit = limit_;
  std::int32_t next = size_;
  int i = 0;
  for (; i < count && next < limit; ++i) {
    __builtin_prefetch(slots.first_try(block, i + KeyBlock::kSlack));
    std::int32_t* const slot = slots.find(block, i);
    const std::int32_t is_new = *slot >> 31;
    block.voxels[i] = *slot += (next + 1) & is_new;
    voxel_keys[next] = Slots::key(block, i);
    next -= is_new;
  }
  size_ = next;

  int listed = i;
  for (; i < count; ++i) {
    __builtin_prefetch(slots.first_try(block, i + KeyBlock::kSlack));
    block.voxels[i] = *slots.find(block, i);
  }
  for (i = listed; i < count; ++i) {
    const std::int32_t voxel = block.voxels[i];
    block.voxels[listed] = voxel;
    block.points[listed] = block.points[i];
    listed += static_cast<int>(voxel != kEmpty);
  }
  block.count = listed;
}

void VoxelTable::write_coords(std::int32_t* coords) const {
  const std::uint64_t* const voxel_keys = keys();
  const KeyLayout layout = layout_;
  for (std::int64_t voxel = 0, count = size_; voxel < count; ++voxel) {
    const VoxelCell cell = layout.cell_of(voxel_keys[voxel]);
    coords[3 * voxel] = static_cast<std::int32_t>(cell.z);
    coords[3 * voxel + 1] = static_cast<std::int32_t>(cell.y);
    coords[3 * voxel + 2] = static_cast<std::int32_t>(cell.x);
  }
}

}  // namespace sightline::cpu
