// Searches a NeighbourGrid for the boxes that one box suppresses.
#if defined(SIGHTLINE_GRID_SEARCH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIGHTLINE_GRID_SEARCH_INL_H
#undef SIGHTLINE_GRID_SEARCH_INL_H
#else
#define SIGHTLINE_GRID_SEARCH_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

#include "kernels/common/exact_pair.hpp"
#include "kernels/cpu/pair_probes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sightline::cpu::HWY_NAMESPACE {

template <class Visit>
HWY_INLINE void for_each_bit(std::uint32_t bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) {
    visit(__builtin_ctz(bits));
  }
}

/// The lanes of `block`, among `lanes`, that the box in `slot` suppresses by the float64 rule.
HWY_NOINLINE inline std::uint32_t settle(const NeighbourGrid& grid, double threshold,
                                         std::uint32_t slot, std::uint32_t block,
                                         std::uint32_t lanes) {
  const Box box = grid.boxes.box(grid.rank_of_slot[slot]);
  std::uint32_t hits = 0;
  for_each_bit(lanes, [&](std::uint32_t lane) {
    const Box other = grid.boxes.box(grid.rank_of_slot[block * kBlockSize + lane]);
    if (exact::suppresses(grid.rule, threshold, box, other)) hits |= 1U << lane;
  });
  return hits;
}

/// Calls visit(first_block, end_block) for runs that hold all of a tier's boxes within reach of
/// (x, y). Runs may overlap. Rounding is monotonic, so a box within reach is never missed.
template <class Visit>
HWY_INLINE void for_each_run(const NeighbourGrid& grid, const Tier& tier, float x, float y,
                             Reach reach, const Visit& visit) {
  const std::int32_t first_column = cell_line((x - reach.x) * tier.columns_per_metre);
  const std::int32_t first_row = cell_line((y - reach.y) * tier.rows_per_metre);
  std::uint32_t columns = cell_line((x + reach.x) * tier.columns_per_metre) - first_column + 1;
  std::uint32_t rows = cell_line((y + reach.y) * tier.rows_per_metre) - first_row + 1;
  if (std::uint64_t{rows} * columns >= tier.cell_count) {
    rows = 1;
    columns = tier.cell_count;
  }
  const std::uint32_t* starts = grid.cell_starts.data() + tier.first_cell;
  for (std::uint32_t row = 0; row < rows; ++row) {
    std::uint32_t first = cell_index(tier, first_column, first_row + static_cast<int>(row));
    // The second pass is for a row that wraps around the end of the table.
    for (std::uint32_t end = first + columns;; end -= tier.cell_count, first = 0) {
      visit(starts[first] / kBlockSize,
            (starts[std::min(end, tier.cell_count)] + kBlockSize - 1) / kBlockSize);
      if (HWY_LIKELY(end <= tier.cell_count)) break;
    }
  }
}

/// Calls visit(index) for each byte of `bytes` that is not zero, the lowest first.
template <class Visit>
HWY_INLINE void for_each_byte(std::uint64_t bytes, const Visit& visit) {
  constexpr std::uint64_t kLowBits = 0x7F7F7F7F7F7F7F7F;
  for (std::uint64_t tops = (((bytes & kLowBits) + kLowBits) | bytes) & ~kLowBits; tops != 0;
       tops &= tops - 1) {
    visit(__builtin_ctzll(tops) / 8);
  }
}

template <class Probe>
class Search {
 public:
  explicit Search(const NeighbourGrid& grid)
      : grid_(grid), limits_(grid.rule, grid.rule.threshold) {}

  /// Calls hit(block, lanes) with the open boxes that the box in `slot` suppresses, perhaps with
  /// no lanes or with some twice. If the box is open, it may be among them.
  template <class Hit>
  HWY_INLINE void from(std::uint32_t slot, const Hit& hit) {
    if (slot >= grid_.first_idle_slot) return;
    const Block* blocks = grid_.blocks<Block>();
    const std::uint8_t* open = grid_.open.data();
    const Block& own = blocks[slot / kBlockSize];
    const std::uint32_t lane = slot % kBlockSize;
    if (grid_.rule.class_count != 0) {
      limits_ = Limits(grid_.rule, grid_.rule.threshold_of(own.label[lane]));
    }
    if (!limits_.can_suppress) return;
    const Probe probe(own, lane, limits_);
    const Ints label = Set(IntTag(), own.label[lane]);

    // Eight blocks at a time, a byte for each: those with an open box are screened, then those
    // with a near one are judged.
    const auto search_run = [&](std::uint32_t first, std::uint32_t end) HWY_ATTR {
      for (; first < end; first += kGroupBlocks) {
        const std::uint32_t past_end = kGroupBlocks - std::min(end - first, kGroupBlocks);
        const std::uint64_t candidates =
            load_unaligned<std::uint64_t>(open + first) & (~std::uint64_t{0} >> (8 * past_end));
        std::uint64_t near = 0;
        for_each_byte(candidates, [&](std::uint32_t index) HWY_ATTR {
          near |= std::uint64_t{near_lanes(probe, label, blocks[first + index])} << (8 * index);
        });
        near &= candidates;
        for_each_byte(near, [&](std::uint32_t index) HWY_ATTR {
          const auto lanes = static_cast<std::uint8_t>(near >> (8 * index));
          hit(first + index, judge(probe, slot, first + index, lanes));
        });
      }
    };
    for (int index = 0; index < grid_.tier_count; ++index) {
      const Tier& tier = grid_.tiers[index];
      if (probe.ignores(tier)) continue;
      for_each_run(grid_, tier, own.x[lane], own.y[lane], probe.reach(tier), search_run);
    }
  }

 private:
  using Block = typename Probe::Block;
  using Limits = typename Probe::Limits;

  static HWY_INLINE std::uint32_t near_lanes(const Probe& probe, Ints label, const Block& block) {
    std::uint32_t lanes = 0;
    for (std::uint32_t lane = 0; lane < kBlockSize; lane += kLanes) {
      const Flags alike = RebindMask(FloatTag(), Load(IntTag(), block.label + lane) == label);
      lanes |= lane_bits(And(alike, probe.near(block, lane))) << lane;
    }
    return lanes;
  }

  /// Those of `lanes` that the box in `slot` suppresses.
  HWY_INLINE std::uint32_t judge(const Probe& probe, std::uint32_t slot, std::uint32_t block,
                                 std::uint32_t lanes) const {
    std::uint32_t yes = 0;
    std::uint32_t no = 0;
    for (std::uint32_t lane = 0; lane < kBlockSize; lane += kLanes) {
      const std::uint32_t asked = (lanes >> lane) & ((1U << kLanes) - 1);
      if (kLanes < kBlockSize && asked == 0) continue;
      const Verdict verdict = probe.judge(grid_.blocks<Block>()[block], lane, asked);
      yes |= verdict.yes << lane;
      no |= verdict.no << lane;
    }
    const std::uint32_t unsure = lanes & ~(yes | no);
    if (HWY_UNLIKELY(unsure != 0)) yes |= settle(grid_, limits_.threshold, slot, block, unsure);
    return yes & lanes;
  }

  const NeighbourGrid& grid_;
  Limits limits_;
};

}  // namespace sightline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
