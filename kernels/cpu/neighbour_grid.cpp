// Builds a NeighbourGrid.
#include "kernels/cpu/neighbour_grid.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "kernels/common/exact_pair.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/neighbour_grid.cpp"
#include <hwy/foreach_target.h>
// These follow foreach_target.h, which compiles them once for each target.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "kernels/cpu/grid_cells-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sightline::cpu::HWY_NAMESPACE {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
/// The radius of an idle box.
constexpr float kIdle = -1;

/// Bounding radii. An infinite one leaves every pair to the float64 routine.
void measure_boxes(const BoxColumns& boxes, float* radii) {
  const float* heights = boxes[BoxField::kDz] ? boxes[BoxField::kDz] : boxes[BoxField::kDx];
  for (std::int32_t rank = 0; rank < boxes.count; rank += kLanes) {
    const Floats dx = load(boxes[BoxField::kDx] + rank);
    const Floats dy = load(boxes[BoxField::kDy] + rank);
    const Floats dz = load(heights + rank);
    Floats radius = MulAdd(Sqrt(MulAdd(dx, dx, dy * dy)), floats(0.5F), floats(kLeastRadius));
    radius = IfThenElse(Max(Max(dx, dy), dz) > floats(kLargestLength), floats(kInfinity), radius);
    const Flags active =
        AndNot(IsNaN(load(boxes[BoxField::kX] + rank)), Min(Min(dx, dy), dz) > floats(0));
    Store(IfThenElse(active, radius, floats(kIdle)), FloatTag(), radii + rank);
  }
}

void measure_centres(const BoxColumns& boxes, const PairRule& rule, float* HWY_RESTRICT radii) {
  const float* x = boxes[BoxField::kX];
  const float* y = boxes[BoxField::kY];
  const auto padded = static_cast<std::int32_t>(round_up(boxes.count, kLanes));
  for (std::int32_t rank = 0; rank < padded; ++rank) radii[rank] = std::isnan(x[rank]) ? kIdle : 0;
  if (rule.metric != Metric::kOnSight) return;
  for (std::int32_t rank = 0; rank < padded; ++rank) {
    radii[rank] -= exact::is_exempt(rule, x[rank], y[rank]) ? 1.0F : 0.0F;
  }
}

struct RadiusSpread {
  std::uint32_t count;
  float least, mean, most;
};

/// Of the radii above `floor`, up to `ceiling`.
RadiusSpread spread_of(const NeighbourGrid& grid, float floor, float ceiling) {
  Ints count = Zero(IntTag());
  Floats least = floats(kInfinity);
  Floats most = floats(0);
  Floats sum = floats(0);
  for (std::int32_t rank = 0; rank < grid.boxes.count; rank += kLanes) {
    const Floats radius = load(grid.radius_of_rank.data() + rank);
    const Flags inside = And(radius > floats(floor), radius <= floats(ceiling));
    count = count - BitCast(IntTag(), VecFromMask(FloatTag(), inside));
    least = Min(least, IfThenElse(inside, radius, floats(kInfinity)));
    most = Max(most, IfThenElseZero(inside, radius));
    sum = sum + IfThenElseZero(inside, radius);
  }
  const auto total = static_cast<std::uint32_t>(GetLane(SumOfLanes(IntTag(), count)));
  const float smallest = GetLane(MinOfLanes(FloatTag(), least));
  const float mean = GetLane(SumOfLanes(FloatTag(), sum)) / static_cast<float>(std::max(total, 1U));
  return {total, smallest, std::max(mean, smallest), GetLane(MaxOfLanes(FloatTag(), most))};
}

/// How far most searches reach in the tier `own`, which the larger tiers follow up to `end`.
float typical_reach(const NeighbourGrid& grid, const RadiusSpread* own, const RadiusSpread* end) {
  const PairRule& rule = grid.rule;
  const BoxColumns& boxes = grid.boxes;
  if (!is_iou(rule.metric)) {
    // By some of the boxes, as a rare class may have a far wider threshold than the rest.
    double widest = rule.class_count == 0 ? rule.threshold : 0;
    for (std::int64_t pick = 0; pick < 8 && rule.class_count != 0; ++pick) {
      widest = std::max(widest, rule.threshold_of(boxes.labels[pick * boxes.count / 8]));
    }
    return centre_reach(rule, widest);
  }
  const double lowest = rule.threshold_range().first;
  float reach = is_high(lowest) ? own->mean * centre_fraction(lowest) : own->mean + own->most;
  // Many larger boxes that search this tier too must not each have to cross countless tiny cells.
  for (const RadiusSpread* larger = own + 1; larger != end; ++larger) {
    const float area = larger->mean * larger->mean;
    if (larger->count < 256 || is_too_small(own->most, area, static_cast<float>(lowest))) continue;
    const float share = static_cast<float>(larger->count) / static_cast<float>(boxes.count);
    reach = std::max(reach, std::sqrt(area * share) / 2);
  }
  return reach;
}

Tier make_tier(const RadiusSpread& radii, float reach, std::uint32_t first_cell) {
  // A few blocks are searched sooner than their cells are worked out.
  const int table_bits = radii.count <= 4 * kBlockSize ? 0 : bit_width(radii.count - 1) - 2;
  // Each row costs a loop and each column nearly nothing, so a search spans two rows.
  const float per_reach = 1 / std::clamp(reach, 1e-30F, 1e30F);
  return {radii.most, per_reach,        per_reach / 2,
          first_cell, 1U << table_bits, 32 - std::max(table_bits, 1)};
}

/// Splits the boxes into tiers by rising radius, and returns the number of cells.
std::uint32_t plan_tiers(NeighbourGrid& grid) {
  RadiusSpread tiers[kMaxTiers];
  int count = 0;
  for (float floor = kIdle;;) {
    RadiusSpread radii = spread_of(grid, floor, kInfinity);
    const std::uint32_t remaining = radii.count;
    if (remaining == 0) break;
    // Every search is as wide as the tier's largest box, so that must not be far above the rest.
    const auto ceiling = [&] { return std::min(4 * radii.mean, 64 * radii.least); };
    while (radii.most > ceiling()) radii = spread_of(grid, floor, ceiling());
    tiers[count++] = radii;
    if (radii.count == remaining) break;
    floor = radii.most;
  }

  grid.tier_count = count;
  std::uint32_t cells = 0;
  for (int index = 0; index < count; ++index) {
    grid.tiers[index] =
        make_tier(tiers[index], typical_reach(grid, tiers + index, tiers + count), cells);
    cells += grid.tiers[index].cell_count;
  }
  return cells;
}

/// Writes each box's cell; that of an idle box is `idle_cell`.
void assign_cells(const NeighbourGrid& grid, std::uint32_t idle_cell,
                  std::uint32_t* HWY_RESTRICT cells) {
  const float* x = grid.boxes[BoxField::kX];
  const float* y = grid.boxes[BoxField::kY];
  const float* radii = grid.radius_of_rank.data();
  const auto padded = static_cast<std::int32_t>(round_up(grid.boxes.count, kLanes));
  std::fill_n(cells, padded, idle_cell);
  float floor = kIdle;
  for (int index = 0; index < grid.tier_count; ++index) {
    const Tier tier = grid.tiers[index];
    for (std::int32_t rank = 0; rank < padded; ++rank) {
      const std::uint32_t cell =
          tier.first_cell + cell_index(tier, cell_line(x[rank] * tier.columns_per_metre),
                                       cell_line(y[rank] * tier.rows_per_metre));
      // Larger boxes are written again by their own tier. A mask, so that the loop vectorises.
      const std::uint32_t taken = 0U - static_cast<std::uint32_t>(radii[rank] > floor);
      cells[rank] = (cell & taken) | (cells[rank] & ~taken);
    }
    floor = tier.max_radius;
  }
}

/// Opens `count` slots from the start of a block on, and returns the block after them.
std::uint32_t open_slots(std::uint8_t* open, std::uint32_t block, std::uint32_t count) {
  std::memset(open + block, 0xFF, count / kBlockSize);
  block += count / kBlockSize;
  if (count % kBlockSize != 0) {
    open[block++] = static_cast<std::uint8_t>((1U << (count % kBlockSize)) - 1);
  }
  return block;
}

/// The counting sort.
void assign_slots(NeighbourGrid& grid, std::uint32_t cell_count) {
  const std::int32_t count = grid.boxes.count;
  std::uint32_t* slots = grid.slot_of_rank.data();
  std::int32_t* ranks = grid.rank_of_slot.data();
  assign_cells(grid, cell_count, slots);

  std::uint32_t* starts = grid.cell_starts.data();
  std::uint32_t* places = grid.place_in_cell.data();
  std::fill_n(starts, cell_count + 1, 0);
  for (std::int32_t rank = 0; rank < count; ++rank) places[rank] = starts[slots[rank]]++;
  std::uint32_t active = 0;
  for (std::uint32_t cell = 0; cell < cell_count; ++cell) {
    active += std::exchange(starts[cell], active);
  }

  const std::uint32_t active_blocks = open_slots(grid.open.data(), 0, active);
  grid.block_count = open_slots(grid.open.data(), active_blocks, count - active);
  grid.first_idle_slot = starts[cell_count] = active_blocks * kBlockSize;
  for (std::int32_t rank = 0; rank < count; ++rank)
    slots[rank] = starts[slots[rank]] + places[rank];
  for (std::int32_t rank = 0; rank < count; ++rank) ranks[slots[rank]] = rank;
  std::fill(ranks + active, ranks + grid.first_idle_slot, 0);
}

template <class T>
HWY_INLINE auto gather(const T* column, const std::int32_t* ranks) {
  const hn::Rebind<T, FloatTag> tag;
  return column ? GatherIndex(tag, column, Load(IntTag(), ranks)) : Zero(tag);
}

void fill_lanes(const NeighbourGrid& grid, const std::int32_t* ranks, CentreBlock& block,
                std::uint32_t lane) {
  Store(gather(grid.boxes[BoxField::kYaw], ranks), FloatTag(), block.yaw + lane);
}

HWY_INLINE void fill_lanes(const NeighbourGrid& grid, const std::int32_t* ranks, BoxBlock& block,
                           std::uint32_t lane) {
  const BoxColumns& boxes = grid.boxes;
  const FloatTag tag;
  Store(gather(grid.radius_of_rank.data(), ranks), tag, block.radius + lane);
  Store(gather(boxes[BoxField::kDx], ranks) * floats(0.5F), tag, block.half_x + lane);
  Store(gather(boxes[BoxField::kDy], ranks) * floats(0.5F), tag, block.half_y + lane);
  if (boxes[BoxField::kZ]) {
    Store(gather(boxes[BoxField::kZ], ranks), tag, block.z + lane);
    Store(gather(boxes[BoxField::kDz], ranks) * floats(0.5F), tag, block.half_z + lane);
  }
  const Floats yaw = gather(boxes[BoxField::kYaw], ranks);
  if (HWY_LIKELY(AllTrue(tag, Abs(yaw) <= floats(1000)))) {
    Store(hn::Cos(tag, yaw), tag, block.cos + lane);
    Store(hn::Sin(tag, yaw), tag, block.sin + lane);
    return;
  }
  // The vector sine loses accuracy on large angles.
  for (std::uint32_t offset = 0; offset < kLanes; ++offset) {
    const float angle = boxes[BoxField::kYaw][ranks[offset]];
    block.cos[lane + offset] = std::cos(angle);
    block.sin[lane + offset] = std::sin(angle);
  }
}

template <class Block>
void fill_blocks(const NeighbourGrid& grid) {
  for (std::uint32_t slot = 0; slot < grid.first_idle_slot; slot += kLanes) {
    Block& block = grid.blocks<Block>()[slot / kBlockSize];
    const std::uint32_t lane = slot % kBlockSize;
    const std::int32_t* ranks = grid.rank_of_slot.data() + slot;
    Store(gather(grid.boxes[BoxField::kX], ranks), FloatTag(), block.x + lane);
    Store(gather(grid.boxes[BoxField::kY], ranks), FloatTag(), block.y + lane);
    Store(gather(grid.boxes.labels, ranks), IntTag(), block.label + lane);
    fill_lanes(grid, ranks, block, lane);
  }
}

}  // namespace

void build_grid(NeighbourGrid& grid) {
  if (is_iou(grid.rule.metric)) {
    measure_boxes(grid.boxes, grid.radius_of_rank.data());
    assign_slots(grid, plan_tiers(grid));
    fill_blocks<BoxBlock>(grid);
  } else {
    measure_centres(grid.boxes, grid.rule, grid.radius_of_rank.data());
    assign_slots(grid, plan_tiers(grid));
    fill_blocks<CentreBlock>(grid);
  }
}

}  // namespace sightline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sightline::cpu {

void NeighbourGrid::reserve(std::int64_t capacity) {
  // The idle boxes start a block of their own.
  const std::int64_t slots = round_up(capacity, kColumnPadding) + kBlockSize;
  radius_of_rank.reserve(slots);
  place_in_cell.reserve(slots);
  slot_of_rank.reserve(slots);
  rank_of_slot.reserve(slots);
  cell_starts.reserve(slots);  // No tier has more cells than boxes.
  block_bytes.reserve(slots / kBlockSize * static_cast<std::int64_t>(sizeof(BoxBlock)));
  open.reserve(slots / kBlockSize + kGroupBlocks);
}

HWY_EXPORT(build_grid);

void NeighbourGrid::build(const BoxColumns& columns, const PairRule& pair_rule) {
  boxes = columns;
  rule = pair_rule;
  HWY_DYNAMIC_DISPATCH(build_grid)(*this);
}

}  // namespace sightline::cpu
#endif
