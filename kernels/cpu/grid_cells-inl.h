// What building and searching a NeighbourGrid must agree on: the lanes, and a place's cell.
#if defined(SIGHTLINE_GRID_CELLS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIGHTLINE_GRID_CELLS_INL_H
#undef SIGHTLINE_GRID_CELLS_INL_H
#else
#define SIGHTLINE_GRID_CELLS_INL_H
#endif

#include <hwy/highway.h>

#include <cmath>
#include <cstdint>

#include "core/bits.hpp"
#include "kernels/common/reach.hpp"
#include "kernels/cpu/neighbour_grid.hpp"

HWY_BEFORE_NAMESPACE();
namespace sightline::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Runs of neighbours are short, so vectors wider than a block would only add empty lanes.
using FloatTag = hn::CappedTag<float, kBlockSize>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
using Flags = hn::Mask<FloatTag>;
inline constexpr std::uint32_t kLanes = hn::MaxLanes(FloatTag());

HWY_INLINE Floats floats(float value) { return hn::Set(FloatTag(), value); }
HWY_INLINE Floats load(const float* values) { return hn::Load(FloatTag(), values); }

/// A bit for each lane, the first lowest.
HWY_INLINE std::uint32_t lane_bits(Flags flags) {
  std::uint8_t bytes[8];
  hn::StoreMaskBits(FloatTag(), flags, bytes);
  return bytes[0];
}

/// The row or column at a coordinate that is measured in cells. It never falls as the coordinate
/// rises, which is all that a search needs. Up to 2^23 it is the nearest integer; beyond that it
/// counts float32 values, so that remote boxes are neither clamped together nor overflow.
HWY_INLINE std::int32_t cell_line(float cells) {
  const std::int32_t line =
      bit_cast<std::int32_t>(std::fabs(cells) + 0x1p23F) - bit_cast<std::int32_t>(0x1p23F);
  const std::int32_t sign = bit_cast<std::int32_t>(cells) >> 31;
  return (line ^ sign) - sign;
}

/// The index in a tier's table. Fibonacci hashing spreads the rows evenly, whatever the scene's
/// shape, and the cells of a row stay adjacent.
HWY_INLINE std::uint32_t cell_index(const Tier& tier, std::int32_t column, std::int32_t row) {
  const std::uint32_t row_start =
      (static_cast<std::uint32_t>(row) * 0x9E3779B9U) >> tier.hash_shift;
  return (row_start + static_cast<std::uint32_t>(column)) & (tier.cell_count - 1);
}

}  // namespace sightline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
