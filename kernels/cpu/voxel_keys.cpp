#include "kernels/cpu/voxel_keys.hpp"

#include "core/bits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/voxel_keys.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sightline::cpu::HWY_NAMESPACE {

// On the grid a position is not negative, so the conversion is its floor. Elsewhere it is masked
// to 0 first, since converting NaN or 1e30 is undefined.
HWY_INLINE std::uint32_t index_at(float position, std::int32_t on_grid) {
  return static_cast<std::int32_t>(bit_cast<float>(bit_cast<std::int32_t>(position) & on_grid));
}

HWY_INLINE int is_non_finite(float value) {
  return static_cast<int>((bit_cast<std::int32_t>(value) & 0x7F800000) == 0x7F800000);
}

// The loop has no branch, and the compiler turns it into each target's vector instructions.
Keyless find_keys(const VoxelGrid& shared_grid, int count, KeyBlock& block) {
  const VoxelGrid grid = shared_grid;
  int keyed = 0;
  int non_finite = 0;
  for (int i = 0; i < count; ++i) {
    const float x = cell_position(block.x[i], grid.x);
    const float y = cell_position(block.y[i], grid.y);
    const float z = cell_position(block.z[i], grid.z);
    const bool tests[] = {is_cell(x, grid.x), is_cell(y, grid.y), is_cell(z, grid.z)};
    const std::int32_t on_grid = -static_cast<std::int32_t>(tests[0] & tests[1] & tests[2]);
    const VoxelCell cell{index_at(x, on_grid), index_at(y, on_grid), index_at(z, on_grid)};
    block.keys[i] = key_of(cell) | static_cast<std::int64_t>(~on_grid);
    block.hashes[i] = hash_of(cell);
    keyed -= on_grid;
    non_finite += is_non_finite(block.x[i]) | is_non_finite(block.y[i]) | is_non_finite(block.z[i]);
  }
  return {count - keyed, non_finite};
}

}  // namespace sightline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sightline::cpu {

HWY_EXPORT(find_keys);

Keyless find_voxel_keys(const VoxelGrid& grid, int count, KeyBlock& block) {
  return HWY_DYNAMIC_DISPATCH(find_keys)(grid, count, block);
}

}  // namespace sightline::cpu
#endif
