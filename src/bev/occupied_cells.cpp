#include "bev/occupied_cells.hpp"

#include <algorithm>
#include <utility>

#include "core/bits.hpp"
#include "core/install.hpp"
#include "core/point_access.hpp"

namespace sightline {

OccupiedCells::OccupiedCells(const BevGrid& grid, float max_z, Context context)
    : grid_(grid), max_z_(max_z), context_(std::move(context)) {}

Status OccupiedCells::prepare() {
  index_of_cell_.assign(grid_.cell_count(), kNone);
  coordinates_.resize(std::size_t{3} * block_);
  SIGHTLINE_TRY(positions_.reserve(std::int64_t{2} * block_));
  std::fill_n(positions_.host(), 2 * block_, 0.0F);
  const TensorView positions = positions_.on_device({2, block_});
  SIGHTLINE_TRY(install(ops::plan_floor(positions, positions, context_), floor_));
  return workspace_.reserve(floor_->workspace_bytes());
}

void OccupiedCells::reserve(std::int64_t points) {
  forget_last_frame();
  point_cells_.reserve(points);
  cells_.reserve(std::min(points, grid_.cell_count()) + 1);
  spans_.reserve(std::min(points, grid_.cell_count()));
}

Status OccupiedCells::run(const PointsView& points) {
  forget_last_frame();
  for (std::int64_t first = 0; first < points.count; first += block_) {
    const auto count = static_cast<int>(std::min<std::int64_t>(block_, points.count - first));
    SIGHTLINE_TRY(bin_points(points, first, count));
    gather_cells(point_cells_.data() + first, count, Lookahead(points, first + count, count));
  }
  return {};
}

void OccupiedCells::forget_last_frame() {
  for (std::int32_t i = 0, count = size_; i < count; ++i) index_of_cell_[cells_[i]] = kNone;
  size_ = 0;
  non_finite_points_ = out_of_range_points_ = 0;
}

// Leaves a block's coordinates in coordinates_, and its cells of the grid in point_cells_.
Status OccupiedCells::bin_points(const PointsView& points, std::int64_t first, int count) {
  const BevGrid grid = grid_;
  float* const x = coordinates_.data();
  float* const y = x + block_;
  float* const z = y + block_;
  float* const columns = positions_.host();
  float* const rows = columns + block_;
  read_point_positions(points, first, count, x, y, z);
  for (int i = 0; i < count; ++i) columns[i] = cell_position(x[i], grid.x);
  for (int i = 0; i < count; ++i) rows[i] = cell_position(y[i], grid.y);
  SIGHTLINE_TRY(positions_.upload(std::int64_t{2} * block_));
  void* const positions = positions_.on_device({}).data;
  SIGHTLINE_TRY(floor_->run(positions, positions, {workspace_.data(), workspace_.capacity()}));
  SIGHTLINE_TRY(positions_.download(std::int64_t{2} * block_));

  // A cell's number is below 2^24, so float32 holds it exactly.
  const auto row_length = static_cast<float>(grid.x.cells);
  const float max_z = max_z_;
  std::int32_t* const cells = point_cells_.data() + first;
  for (int i = 0; i < count; ++i) {
    const bool tests[] = {is_cell(columns[i], grid.x), is_cell(rows[i], grid.y), z[i] >= grid.z.min,
                          z[i] < max_z};
    const int keep = -static_cast<int>(tests[0] & tests[1] & tests[2] & tests[3]);
    const int bits = bit_cast<int>(rows[i] * row_length + columns[i] + 1) & keep;
    cells[i] = static_cast<int>(bit_cast<float>(bits)) - 1;
  }
  return {};
}

// Turns a block's cells of the grid into indices of occupied cells.
void OccupiedCells::gather_cells(std::int32_t* point_cells, int count, Lookahead ahead) {
  const std::int32_t first_new = size_;
  number_cells(point_cells, count, ahead);
  CellSpan* const spans = spans_.data();
  std::fill(spans + first_new, spans + size_, CellSpan());

  const float* const x = coordinates_.data();
  const float* const y = x + block_;
  const float* const z = y + block_;
  for (int i = 0; i < count; ++i) {
    if (point_cells[i] != kNone) {
      spans[point_cells[i]].add(z[i]);
    } else if (is_finite_point(x[i], y[i], z[i])) {
      ++out_of_range_points_;
    } else {
      ++non_finite_points_;
    }
  }
}

// Whether a cell is new cannot be predicted, so the next entry is always made ready.
void OccupiedCells::number_cells(std::int32_t* point_cells, int count, Lookahead ahead) {
  std::int32_t* const index_of_cell = index_of_cell_.data();
  std::int32_t* const cells = cells_.data();
  std::int32_t next = size_;
  for (int i = 0; i < count; ++i) {
    ahead.fetch(i);
    __builtin_prefetch(index_of_cell + std::max(point_cells[std::min(i + 24, count - 1)], 0));
    const std::int32_t cell = point_cells[i];
    if (cell == kNone) continue;
    cells[next] = cell;
    // As an unsigned number, kNone is beyond every index.
    const auto known = static_cast<std::uint32_t>(index_of_cell[cell]);
    point_cells[i] = index_of_cell[cell] =
        static_cast<std::int32_t>(std::min<std::uint32_t>(known, next));
    next += static_cast<std::int32_t>(known >> 31);
  }
  size_ = next;
}

}  // namespace sightline
