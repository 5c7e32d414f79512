#include "heads/geometric/standing_cells.hpp"

#include <bitset>
#include <numeric>

#include "core/bits.hpp"

namespace sightline::geometric {
namespace {

constexpr int kLayers = 64;
// Headroom: what hangs this far above something else is not part of it. Beams spread with distance.
constexpr float kLeastHeadroom = 0.8F;

}  // namespace

StandingCells::StandingCells(float least_top, float greatest_top, float beam_spread)
    : least_top_(least_top),
      layer_height_((greatest_top + kLeastHeadroom) / kLayers),
      beam_spread_(beam_spread) {
  // Room for the largest grid. Only the pages that a grid needs are ever touched.
  constexpr int kMostStrips = kMaxBevSide * (kMaxBevSide / kStrip);
  strip_starts_.reserve(kMostStrips + 1);
  strip_columns_.reserve(kMostStrips);
}

void StandingCells::reserve(std::int64_t points) {
  const std::int64_t cells = most_cells(points);
  sums_.reserve(cells);
  cells_.reserve(cells);
  unsorted_.reserve(cells);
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

void StandingCells::begin(const float* grounds, std::int64_t count, const BevGrid& grid,
                          float clearance) {
  grid_ = grid;
  clearance_ = clearance;
  for (std::int64_t i = 0; i < count; ++i) sums_[i] = {0, {0, 0}, grounds[i], 0};
}

void StandingCells::add(const float* x, const float* y, const float* z,
                        const std::int32_t* point_cells, int count, Lookahead ahead) {
  const float layers_per_metre = 1 / layer_height_;
  const float clearance = clearance_;
  for (int i = 0; i < count; ++i) {
    ahead.fetch(i);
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

void StandingCells::finish(const BevMaps& maps, Vec2 sensor) {
  const auto* const occupied = static_cast<const std::int32_t*>(maps.occupied_cells.data);
  size_ = 0;
  for (std::int64_t i = 0; i < maps.occupied_cells.shape[0]; ++i) {
    StandingCell& cell = unsorted_[size_];
    if (sums_[i].points == 0 || !describe(sums_[i], sensor, cell)) continue;
    cell.row = static_cast<std::int16_t>(occupied[i] / grid_.x.cells);
    cell.column = static_cast<std::int16_t>(occupied[i] % grid_.x.cells);
    ++size_;
  }
  sort_cells();
}

// Climbs from the lowest layer until there is headroom. False if the result is too low to matter.
bool StandingCells::describe(const Sums& sums, Vec2 sensor, StandingCell& cell) const {
  const auto points = static_cast<float>(sums.points);
  cell.position = {sums.position[0] / points, sums.position[1] / points};
  cell.ground = sums.ground;
  cell.points = sums.points;

  const float distance = length_of(moved(cell.position, {-sensor[0], -sensor[1]}));
  const float headroom = std::max(kLeastHeadroom, beam_spread_ * distance);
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

// A counting sort by strip.
void StandingCells::sort_cells() {
  strips_in_row_ = (grid_.x.cells + kStrip - 1) / kStrip;
  const int strips = grid_.y.cells * strips_in_row_;
  std::fill_n(strip_columns_.data(), strips, 0);
  std::fill_n(strip_starts_.data(), strips + 1, 0);
  for (int i = 0; i < size_; ++i) {
    const int strip = strip_of(unsorted_[i].row, unsorted_[i].column);
    strip_columns_[strip] |= static_cast<std::uint16_t>(bit_of(unsorted_[i]));
    ++strip_starts_[strip + 1];
  }
  std::partial_sum(strip_starts_.data(), strip_starts_.data() + strips + 1, strip_starts_.data());
  for (int i = 0; i < size_; ++i) cells_[index_of(unsorted_[i])] = unsorted_[i];
}

// Within a strip, a cell's place is the number of bits below its own.
int StandingCells::index_of(const StandingCell& cell) const {
  const int strip = strip_of(cell.row, cell.column);
  const std::bitset<kStrip> before(strip_columns_[strip] & (bit_of(cell) - 1));
  return strip_starts_[strip] + static_cast<int>(before.count());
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
