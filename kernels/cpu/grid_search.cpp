// Searches a NeighbourGrid for the boxes that one box suppresses: for greedy NMS, and for mask
// rows.
#include <algorithm>
#include <cstdint>

#include "kernels/common/exact_pair.hpp"
#include "kernels/cpu/neighbour_grid.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/grid_search.cpp"
#include <hwy/foreach_target.h>
// These follow foreach_target.h, which compiles them once for each target.
#include <hwy/highway.h>

#include "kernels/cpu/pair_probes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sightline::cpu::HWY_NAMESPACE {
namespace {

template <class Visit>
HWY_INLINE void for_each_bit(std::uint32_t bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) {
    visit(static_cast<std::uint32_t>(hwy::Num0BitsBelowLS1Bit_Nonzero32(bits)));
  }
}

/// The lanes of `block`, among `lanes`, that the box in `slot` suppresses by the float64 rule.
HWY_NOINLINE std::uint32_t settle(const NeighbourGrid& grid, double threshold, std::uint32_t slot,
                                  std::uint32_t block, std::uint32_t lanes) {
  const Box box = grid.boxes.box(grid.rank_of_slot[slot]);
  std::uint32_t hits = 0;
  for_each_bit(lanes, [&](std::uint32_t lane) {
    const Box other = grid.boxes.box(grid.rank_of_slot[block * kBlockSize + lane]);
    if (exact::suppresses(grid.rule, threshold, box, other)) hits |= 1U << lane;
  });
  return hits;
}

/// Calls visit(first_slot, end_slot) for runs that hold all of a tier's boxes within reach of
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
      visit(starts[first], starts[std::min(end, tier.cell_count)]);
      if (HWY_LIKELY(end <= tier.cell_count)) break;
    }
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

    const Limits limits = limits_;
    const Probe probe(own, lane, limits);
    const Ints label = Set(IntTag(), own.label[lane]);
    // Blocks with a near box are listed first and judged afterwards, so that neither loop
    // branches on the data.
    Shortlisted shortlist[kShortlistLength];
    std::uint32_t listed = 0;
    for (int index = 0; index < grid_.tier_count; ++index) {
      const Tier& tier = grid_.tiers[index];
      const auto list_run = [&](std::uint32_t first_slot, std::uint32_t end_slot) HWY_ATTR {
        const std::uint32_t end = (end_slot + kBlockSize - 1) / kBlockSize;
        for (std::uint32_t block = first_slot / kBlockSize; block < end; ++block) {
          const std::uint32_t lanes = near_lanes(probe, label, blocks[block]) & open[block];
          shortlist[listed] = {block, lanes};
          listed += lanes != 0 ? 1 : 0;
          if (HWY_UNLIKELY(listed == kShortlistLength)) {
            judge_rarely(slot, shortlist, std::exchange(listed, 0), hit);
          }
        }
      };
      for_each_run(grid_, tier, own.x[lane], own.y[lane], probe.reach(tier), list_run);
    }
    judge(probe, slot, shortlist, listed, hit);
  }

 private:
  using Block = typename Probe::Block;
  using Limits = typename Probe::Limits;

  struct Shortlisted {
    std::uint32_t block, lanes;
  };
  static constexpr std::uint32_t kShortlistLength = 128;

  static HWY_INLINE std::uint32_t near_lanes(const Probe& probe, Ints label, const Block& block) {
    std::uint32_t lanes = 0;
    for (std::uint32_t lane = 0; lane < kBlockSize; lane += kLanes) {
      const Flags alike = RebindMask(FloatTag(), Load(IntTag(), block.label + lane) == label);
      lanes |= lane_bits(And(alike, probe.near(block, lane))) << lane;
    }
    return lanes;
  }

  template <class Hit>
  HWY_INLINE void judge(const Probe& probe, std::uint32_t slot, const Shortlisted* shortlist,
                        std::uint32_t listed, const Hit& hit) const {
    for (std::uint32_t entry = 0; entry < listed; ++entry) {
      const auto [block, lanes] = shortlist[entry];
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
      hit(block, yes & lanes);
    }
  }

  /// Out of line, to leave the listing loop its registers.
  template <class Hit>
  HWY_NOINLINE void judge_rarely(std::uint32_t slot, const Shortlisted* shortlist,
                                 std::uint32_t listed, const Hit& hit) const {
    const Probe probe(grid_.blocks<Block>()[slot / kBlockSize], slot % kBlockSize, limits_);
    judge(probe, slot, shortlist, listed, hit);
  }

  const NeighbourGrid& grid_;
  Limits limits_;
};

template <class Probe>
void suppress_with(NeighbourGrid& grid, Survivors& survivors) {
  Search<Probe> search(grid);
  std::uint8_t* const open = grid.open.data();
  const std::uint32_t* const slots = grid.slot_of_rank.data();
  std::int32_t* const suppressor = survivors.suppressor;
  const auto is_open = [open](std::uint32_t slot) {
    return (open[slot / kBlockSize] >> (slot % kBlockSize)) & 1;
  };

  // Open boxes are picked out a batch at a time, without a branch for each box.
  constexpr std::int32_t kBatch = 64;
  std::int32_t kept = 0;
  for (std::int32_t first = 0; first < grid.boxes.count && kept < survivors.max_keep;
       first += kBatch) {
    std::int32_t waiting[kBatch];
    std::int32_t waiting_count = 0;
    const std::int32_t end = std::min(first + kBatch, grid.boxes.count);
    for (std::int32_t rank = first; rank < end; ++rank) {
      waiting[waiting_count] = rank;
      waiting_count += is_open(slots[rank]);
    }
    for (std::int32_t index = 0; index < waiting_count && kept < survivors.max_keep; ++index) {
      const std::int32_t rank = waiting[index];
      const std::uint32_t slot = slots[rank];
      if (!is_open(slot)) continue;
      survivors.kept[kept++] = rank;
      open[slot / kBlockSize] &= static_cast<std::uint8_t>(~(1U << (slot % kBlockSize)));
      search.from(slot, [&grid, open, suppressor, rank](std::uint32_t block, std::uint32_t lanes) {
        if (suppressor != nullptr) {
          for_each_bit(lanes, [&](std::uint32_t lane) {
            suppressor[grid.rank_of_slot[block * kBlockSize + lane]] = rank;
          });
        }
        open[block] &= static_cast<std::uint8_t>(~lanes);
      });
    }
  }

  survivors.kept_count = kept;
  survivors.beyond_max_keep = 0;
  for (std::uint32_t block = 0; kept == survivors.max_keep && block < grid.block_count; ++block) {
    survivors.beyond_max_keep += static_cast<std::int32_t>(hwy::PopCount(open[block]));
  }
}

/// The length is a multiple of 16.
HWY_INLINE void fill_with_ones(std::int16_t* row, std::int64_t length) {
  const hn::CappedTag<std::int16_t, 16> tag;
  for (std::int64_t column = 0; column < length; column += Lanes(tag)) {
    StoreU(Set(tag, 1), tag, row + column);
  }
}

template <class Probe>
void write_rows_with(const NeighbourGrid& grid, std::int64_t first_row, std::int64_t end_row,
                     const std::int16_t* wanted, std::int64_t row_length, std::int16_t* mask) {
  Search<Probe> search(grid);
  const std::int32_t* const ranks = grid.rank_of_slot.data();
  for (std::int64_t rank = first_row; rank < end_row; ++rank) {
    if (wanted != nullptr && wanted[rank] == 0) continue;
    std::int16_t* const row = mask + (rank - first_row) * row_length;
    fill_with_ones(row, row_length);
    search.from(grid.slot_of_rank[rank], [row, ranks](std::uint32_t block, std::uint32_t lanes) {
      for_each_bit(lanes, [&](std::uint32_t lane) { row[ranks[block * kBlockSize + lane]] = 0; });
    });
    row[rank] = 1;
  }
}

}  // namespace

void suppress(NeighbourGrid& grid, Survivors& survivors) {
  visit_metric(grid.rule.metric,
               [&](auto metric) { suppress_with<ProbeFor<metric()>>(grid, survivors); });
}

void write_rows(const NeighbourGrid& grid, std::int64_t first_row, std::int64_t end_row,
                const std::int16_t* wanted, std::int64_t row_length, std::int16_t* mask) {
  visit_metric(grid.rule.metric, [&](auto metric) {
    write_rows_with<ProbeFor<metric()>>(grid, first_row, end_row, wanted, row_length, mask);
  });
}

}  // namespace sightline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sightline::cpu {

HWY_EXPORT(suppress);
HWY_EXPORT(write_rows);

void suppress_greedily(NeighbourGrid& grid, Survivors& survivors) {
  HWY_DYNAMIC_DISPATCH(suppress)(grid, survivors);
}

void write_mask_rows(const NeighbourGrid& grid, std::int64_t first_row, std::int64_t end_row,
                     const std::int16_t* wanted, std::int64_t row_length, std::int16_t* mask) {
  HWY_DYNAMIC_DISPATCH(write_rows)(grid, first_row, end_row, wanted, row_length, mask);
}

}  // namespace sightline::cpu
#endif
