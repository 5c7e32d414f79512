#include "heads/standing_cells.hpp"

#include <numeric>

#include "core/bits.hpp"

namespace sightline::geometric {
namespace {

constexpr int kLayers = 64;
// Headroom: what hangs this far above something else is not part of it. Beams spread with distance.
constexpr float kLeastHeadroom = 0.8F;
constexpr float kHeadroomPerMetre = 0.025F;

// A stable counting sort that leaves `starts[k]` at the first cell with key k, up to k = `keys`.
void sort_by(std::int16_t StandingCell::*key, int keys, const StandingCell* cells, int count,
             StandingCell* sorted, int* starts) {
  std::fill_n(starts, keys + 1, 0);
  for (int i = 0; i < count; ++i) ++starts[cells[i].*key];
  std::partial_sum(starts, starts + keys + 1, starts);
  for (int i = count - 1; i >= 0; --i) sorted[--starts[cells[i].*key]] = cells[i];
}

}  // namespace

StandingCells::StandingCells(float least_top, float greatest_top)
    : least_top_(least_top),
      layer_height_((greatest_top + kLeastHeadroom) / kLayers),
      row_starts_(kMaxBevSide + 1) {}

void StandingCells::reserve(std::int64_t points) {
  const std::int64_t cells = most_cells(points);
  sums_.reserve(cells);
  cells_.reserve(cells);
  by_column_.reserve(cells);
}

void StandingCells::begin(const BevMaps& maps, const BevGrid& grid) {
  grid_ = grid;
  clearance_ = maps.options.ground_clearance;
  const auto* const occupied = static_cast<const std::int32_t*>(maps.occupied_cells.data);
  const auto* const ground = static_cast<const float*>(maps.ground.data);
  for (std::int64_t i = 0; i < maps.occupied_cells.shape[0]; ++i) {
    sums_[i] = {0, {0, 0}, ground[occupied[i]], 0};
  }
}

void StandingCells::add(const float* x, const float* y, const float* z,
                        const std::int32_t* point_cells, int count) {
  const float layers_per_metre = 1 / layer_height_;
  const float clearance = clearance_;
  for (int i = 0; i < count; ++i) {
    if (point_cells[i] < 0) continue;
    Sums& sums = sums_[point_cells[i]];
    const float height = z[i] - sums.ground;
    const float layer = height * layers_per_metre;
    if (!(height > clearance && layer < kLayers)) continue;
    sums.layers |= std::uint64_t{1} << static_cast<int>(layer);
    sums.position = {sums.position[0] + x[i], sums.position[1] + y[i]};
    ++sums.points;
  }
}

void StandingCells::finish(const BevMaps& maps) {
  const auto* const occupied = static_cast<const std::int32_t*>(maps.occupied_cells.data);
  int count = 0;
  for (std::int64_t i = 0; i < maps.occupied_cells.shape[0]; ++i) {
    StandingCell& cell = cells_[count];
    if (sums_[i].points == 0 || !describe(sums_[i], cell)) continue;
    cell.row = static_cast<std::int16_t>(occupied[i] / grid_.x.cells);
    cell.column = static_cast<std::int16_t>(occupied[i] % grid_.x.cells);
    ++count;
  }
  sort_cells(count);
}

// Climbs from the lowest layer until there is headroom. False if the result is too low to matter.
bool StandingCells::describe(const Sums& sums, StandingCell& cell) const {
  const auto points = static_cast<float>(sums.points);
  cell.position = {sums.position[0] / points, sums.position[1] / points};
  cell.ground = sums.ground;
  cell.points = sums.points;

  const float headroom = std::max(kLeastHeadroom, kHeadroomPerMetre * length_of(cell.position));
  const int reach = static_cast<int>(std::min(headroom / layer_height_, kLayers - 2.0F)) + 1;
  const std::uint64_t within_reach = (std::uint64_t{1} << reach) - 1;
  const int lowest = bit_width(sums.layers & -sums.layers) - 1;
  int top = lowest;
  while (const std::uint64_t above = (sums.layers >> top >> 1) & within_reach) {
    top += bit_width(above);
  }
  cell.low = (static_cast<float>(lowest) + 0.5F) * layer_height_;
  cell.top = (static_cast<float>(top) + 0.5F) * layer_height_;
  return cell.top >= least_top_;
}

void StandingCells::sort_cells(int count) {
  int* const starts = row_starts_.data();
  sort_by(&StandingCell::column, grid_.x.cells, cells_.data(), count, by_column_.data(), starts);
  sort_by(&StandingCell::row, grid_.y.cells, by_column_.data(), count, cells_.data(), starts);
}

std::array<int, 2> StandingCells::covered(const Footprint& footprint, int axis, GridAxis cells) {
  std::array<int, 2> range{cells.cells, 0};
  for (const Vec2& corner : footprint.corners()) {
    const auto index = static_cast<int>(
        std::clamp(cell_position(corner[axis], cells), 0.0F, static_cast<float>(cells.cells - 1)));
    range = {std::min(range[0], index), std::max(range[1], index)};
  }
  return range;
}

}  // namespace sightline::geometric
