#include "kernels/cpu/cover_grid.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/cover_grid.cpp"
#include <hwy/foreach_target.h>
// These follow foreach_target.h, which compiles them once for each target.
#include <hwy/highway.h>

#include "kernels/cpu/grid_cells-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sightline::cpu::HWY_NAMESPACE {
namespace {

/// Rounding is monotonic, so these are the cells of all points within the cover.
CellWindow cells_under(const Tier& tier, const Cover& cover) {
  const std::int32_t column = cell_line(cover.min_x * tier.columns_per_metre);
  const std::int32_t row = cell_line(cover.min_y * tier.rows_per_metre);
  return {column, row,
          static_cast<std::uint32_t>(cell_line(cover.max_x * tier.columns_per_metre) - column + 1),
          static_cast<std::uint32_t>(cell_line(cover.max_y * tier.rows_per_metre) - row + 1)};
}

/// By falling index.
template <class Visit>
void for_each_cover(const CoverGrid& grid, std::int64_t boxes, const Tier& tier,
                    const Visit& visit) {
  for (std::int64_t box = boxes - 1; box >= 0; --box) {
    const Cover& cover = grid.covers[box];
    if (cover.radius >= tier.min_radius && cover.radius <= tier.max_radius) visit(box, cover);
  }
}

/// The tier of the smallest boxes above `floor`, with cells as fine as its share of entries allows.
std::optional<Tier> plan_cover_tier(const CoverGrid& grid, std::int64_t boxes, float floor) {
  Tier tier{};
  tier.min_radius = 2 * kFarthestCover;
  for (std::int64_t box = 0; box < boxes; ++box) {
    const float radius = grid.covers[box].radius;
    if (radius > floor) tier.min_radius = std::min(tier.min_radius, radius);
  }
  if (tier.min_radius > kFarthestCover) return std::nullopt;
  // Few boxes cannot crowd a cell enough to pay for another pass over the points.
  tier.max_radius = (boxes <= 1024 ? 64.0F : 8.0F) * tier.min_radius;

  std::int64_t count = 0;
  double squares = 0;
  for_each_cover(grid, boxes, tier, [&](std::int64_t /*box*/, const Cover& cover) {
    ++count;
    squares += double{cover.radius} * cover.radius;
  });
  const int table_bits = std::max(bit_width(CoverGrid::kCellShare.of_tier(count)) - 1, 1);
  tier.cell_count = 1U << table_bits;
  tier.hash_shift = 32 - table_bits;

  const std::int64_t allowed = CoverGrid::kEntryShare.of_tier(count);
  const double cells_across = std::sqrt(static_cast<double>(allowed) / static_cast<double>(count));
  const double side = 2 * std::sqrt(squares / static_cast<double>(count));
  auto per_metre = static_cast<float>((cells_across - 1) / side);
  // This ends, since a box lies on at most four cells once they are large enough.
  while (true) {
    tier.columns_per_metre = tier.rows_per_metre = per_metre;
    std::int64_t needed = 0;
    for_each_cover(grid, boxes, tier, [&](std::int64_t /*box*/, const Cover& cover) {
      const CellWindow window = cells_under(tier, cover);
      needed += std::int64_t{window.columns} * window.rows;
    });
    if (needed <= allowed) return tier;
    per_metre *= 0.75F;
  }
}

}  // namespace

void build_covers(CoverGrid& grid, std::int64_t boxes) {
  std::uint32_t cell_count = 0;
  std::uint32_t entry_count = 1;
  grid.tier_count = 0;
  float floor = kIdle;
  while (std::optional<Tier> planned = plan_cover_tier(grid, boxes, floor)) {
    planned->first_cell = cell_count;
    const Tier tier = grid.tiers[grid.tier_count++] = *planned;
    std::uint32_t* const cells = grid.cells.data() + tier.first_cell;
    CoverEntry* const entries = grid.entries.data();
    std::fill_n(cells, tier.cell_count, 0);
    for_each_cover(grid, boxes, tier, [&](std::int64_t box, const Cover& cover) {
      const CellWindow window = cells_under(tier, cover);
      const std::uint32_t first_own = entry_count;
      for (std::int32_t row = 0; row < static_cast<std::int32_t>(window.rows); ++row) {
        for (std::int32_t step = 0; step < static_cast<std::int32_t>(window.columns); ++step) {
          std::uint32_t& first = cells[cell_index(tier, window.column + step, window.row + row)];
          if (first >= first_own) continue;  // Another of its cells has the same hash.
          entries[entry_count] = {static_cast<std::uint32_t>(box), first};
          first = entry_count++;
        }
      }
    });
    cell_count += tier.cell_count;
    floor = tier.max_radius;
  }
}

int search_covers(const std::uint32_t* HWY_RESTRICT cells, Tier tier, const float* x,
                  const float* y, int count, CoveredPoint* HWY_RESTRICT found) {
  const auto line = [](float coordinate, float per_metre) {
    const float limit = kFarthestCover * per_metre;
    return cell_line(std::max(-limit, std::min(limit, coordinate * per_metre)));
  };
  std::uint32_t places[CoverGrid::kPointsAtOnce];
  for (int i = 0; i < count; ++i) {
    places[i] =
        cell_index(tier, line(x[i], tier.columns_per_metre), line(y[i], tier.rows_per_metre));
  }
  int covered = 0;
  for (int i = 0; i < count; ++i) {
    const std::uint32_t entry = cells[places[i]];
    found[covered] = {static_cast<std::uint32_t>(i), entry};
    covered += static_cast<int>(entry != 0);
  }
  return covered;
}

}  // namespace sightline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sightline::cpu {

Cover Cover::around(double x, double y, double half_x, double half_y) {
  const auto limited = [](double value) {
    return static_cast<float>(std::clamp<double>(value, -kFarthestCover, kFarthestCover));
  };
  return {limited(x - half_x), limited(y - half_y), limited(x + half_x), limited(y + half_y),
          limited(std::max({half_x, half_y, 1e-6}))};
}

void CoverGrid::reserve(std::int64_t boxes) {
  covers.reserve(boxes);
  cells.reserve(kCellShare.of_all_tiers(boxes));
  entries.reserve(kEntryShare.of_all_tiers(boxes) + 1);
}

HWY_EXPORT(build_covers);
HWY_EXPORT(search_covers);

void CoverGrid::build(std::int64_t boxes) { HWY_DYNAMIC_DISPATCH(build_covers)(*this, boxes); }

int CoverGrid::search(const Tier& tier, const float* x, const float* y, int count,
                      CoveredPoint* found) const {
  return HWY_DYNAMIC_DISPATCH(search_covers)(cells.data() + tier.first_cell, tier, x, y, count,
                                             found);
}

}  // namespace sightline::cpu
#endif
