#include "kernels/cpu/voxel_keys.hpp"

#include <algorithm>

#include "core/bits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/voxel_keys.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sightline::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Column = std::uint32_t[KeyBlock::kSize + KeyBlock::kSlack];
constexpr std::uint32_t kOffGrid = ~std::uint32_t{0};

// On the grid a position is not negative, so the conversion is its floor. Elsewhere it is masked
// to 0 first, since converting NaN or 1e30 is undefined.
HWY_INLINE std::uint32_t index_at(float position, std::uint32_t off_grid) {
  return static_cast<std::int32_t>(bit_cast<float>(bit_cast<std::uint32_t>(position) & ~off_grid));
}

// Calls put(point, cell, 0 or kOffGrid) and returns how many points are not finite. The loop has no
// branch, and the compiler turns it into each target's vector instructions.
template <class Put>
HWY_INLINE int for_each_cell(const VoxelGrid grid, const KeyBlock& block, const Put& put) {
  int non_finite = 0;
  for (int i = 0, count = block.count; i < count; ++i) {
    const float x = cell_position(block.x[i], grid.x);
    const float y = cell_position(block.y[i], grid.y);
    const float z = cell_position(block.z[i], grid.z);
    const bool tests[] = {is_cell(x, grid.x), is_cell(y, grid.y), is_cell(z, grid.z)};
    const std::uint32_t off = static_cast<std::uint32_t>(tests[0] & tests[1] & tests[2]) - 1;
    put(i, VoxelCell{index_at(x, off), index_at(y, off), index_at(z, off)}, off);
    // Zero times a coordinate is NaN unless that is finite.
    non_finite += static_cast<int>(0 * block.x[i] * block.y[i] * block.z[i] != 0);
  }
  return non_finite;
}

// For each set of up to 8 lanes, their indices in order. Highway 1.0's Compress does the same, but
// GCC copies its table to the stack on every call.
struct LaneLists {
  alignas(32) std::uint32_t of[256][8]{};

  constexpr LaneLists() {
    for (std::uint32_t set = 0; set < 256; ++set) {
      for (std::uint32_t lane = 0, listed = 0; lane < 8; ++lane) {
        if ((set >> lane & 1U) != 0) of[set][listed++] = lane;
      }
    }
  }
};
constexpr LaneLists kLaneLists;

// Lists the points whose value in `first` is not kOffGrid, and closes the gaps in every column.
template <class... Others>
HWY_INLINE void keep_on_grid(Lookahead ahead, KeyBlock& block, std::uint32_t* first,
                             Others*... others) {
  const hn::CappedTag<std::uint32_t, 8> tag;
  constexpr int kLanes = hn::MaxLanes(decltype(tag)());
  auto* const points = reinterpret_cast<std::uint32_t*>(block.points);
  const int count = block.count;
  std::fill_n(first + count, kLanes, kOffGrid);
  std::size_t kept = 0;
  for (int i = 0; i < count; i += kLanes) {
    if (i + kLanes <= count) {
      for (int lane = 0; lane < kLanes; lane += 4) ahead.fetch(i + lane);
    }
    const auto keep = hn::Ne(hn::LoadU(tag, first + i), hn::Set(tag, kOffGrid));
    std::uint8_t set[8];
    hn::StoreMaskBits(tag, keep, set);
    const auto lanes = hn::Load(tag, kLaneLists.of[set[0]]);
    const auto order = hn::IndicesFromVec(tag, lanes);
    for (std::uint32_t* column : {first, others...}) {
      hn::StoreU(hn::TableLookupLanes(hn::LoadU(tag, column + i), order), tag, column + kept);
    }
    hn::StoreU(hn::Add(lanes, hn::Set(tag, i)), tag, points + kept);
    kept += hn::CountTrue(tag, keep);
  }
  block.count = static_cast<int>(kept);
}

int find_direct_slots(const VoxelGrid& grid, Lookahead ahead, KeyBlock& block) {
  const KeyLayout layout(grid);
  const int non_finite = for_each_cell(grid, block, [&](int i, VoxelCell cell, std::uint32_t off) {
    block.slots[i] = layout.key_of<std::uint32_t>(cell) | off;
  });
  keep_on_grid(ahead, block, block.slots);
  return non_finite;
}

int find_hashed_slots(const VoxelGrid& grid, Lookahead ahead, KeyBlock& block) {
  HWY_ALIGN Column x;
  HWY_ALIGN Column y;
  HWY_ALIGN Column z;
  const int non_finite = for_each_cell(grid, block, [&](int i, VoxelCell cell, std::uint32_t off) {
    x[i] = cell.x | off;
    y[i] = cell.y;
    z[i] = cell.z;
  });
  std::fill_n(y + block.count, KeyBlock::kSlack, 0);
  std::fill_n(z + block.count, KeyBlock::kSlack, 0);
  keep_on_grid(ahead, block, x, y, z);
  const KeyLayout layout(grid);
  for (int i = 0, count = block.count; i < count; ++i) {
    block.keys[i] = layout.key_of<std::uint64_t>({x[i], y[i], z[i]});
    block.slots[i] = hash_of({x[i], y[i], z[i]});
  }
  return non_finite;
}

}  // namespace sightline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sightline::cpu {

HWY_EXPORT(find_direct_slots);
HWY_EXPORT(find_hashed_slots);

int find_voxel_keys(const VoxelGrid& grid, Lookahead ahead, KeyBlock& block) {
  return has_direct_slots(KeyLayout(grid))
             ? HWY_DYNAMIC_DISPATCH(find_direct_slots)(grid, ahead, block)
             : HWY_DYNAMIC_DISPATCH(find_hashed_slots)(grid, ahead, block);
}

}  // namespace sightline::cpu
#endif
