// Ground removal: the cells in which something stands, and how tall it is.
#pragma once

#include <algorithm>
#include <cstdint>

#include "bev/bev_grid.hpp"
#include "core/point_positions.hpp"
#include "core/scratch.hpp"
#include "heads/geometric/footprint.hpp"

namespace sightline::geometric {

struct alignas(16) StandingCell {
  /// The mean of its points, which lies on the object's surface.
  Vec2 position;
  /// The z of the ground.
  float ground;
  /// The heights above the ground of what stands here, without any branches or roof over it.
  float low;
  float top;
  std::int32_t points;
  std::int16_t row;
  std::int16_t column;
};

class StandingCells {
 public:
  /// Heights of `least_top` to `greatest_top` are of interest. Beams spread by up to `beam_spread`
  /// for each metre of distance. May throw std::bad_alloc.
  StandingCells(float least_top, float greatest_top, float beam_spread = 0.025F);
  /// May throw std::bad_alloc.
  void reserve(std::int64_t points);
  static std::int64_t most_cells(std::int64_t points) {
    return std::min(points, std::int64_t{kMaxBevSide} * kMaxBevSide);
  }

  /// A frame is begin(), add() for each block of its points, then finish().
  void begin(const BevMaps& maps, const BevGrid& grid);
  /// The same with the z of the ground in each of `count` occupied cells.
  void begin(const float* grounds, std::int64_t count, const BevGrid& grid, float clearance);
  void add(const float* x, const float* y, const float* z, const std::int32_t* point_cells,
           int count, Lookahead ahead);
  /// Beams spread with the distance from `sensor`.
  void finish(const BevMaps& maps, Vec2 sensor = {0, 0});

  /// Ordered by row, then column.
  const StandingCell* data() const { return cells_.data(); }
  int size() const { return size_; }

  /// The place in data() of the cell with this one's row and column.
  int index_of(const StandingCell& cell) const;
  /// Their heights are rounded to the middle of a layer this thick.
  float layer_height() const { return layer_height_; }

  /// Calls `visit(cell)` for each cell whose position is in `footprint`.
  template <class Visit>
  void for_each_in(const Footprint& footprint, const Visit& visit) const {
    const auto [first_row, last_row] = covered(footprint, 1, grid_.y);
    const auto [first_column, last_column] = covered(footprint, 0, grid_.x);
    for (int row = first_row; row <= last_row; ++row) {
      const int end = strip_starts_[strip_of(row, last_column) + 1];
      for (int i = strip_starts_[strip_of(row, first_column)]; i < end; ++i) {
        if (footprint.contains(cells_[i].position)) visit(cells_[i]);
      }
    }
  }

 private:
  /// The points above the ground in one occupied cell.
  struct Sums {
    /// Bit i is set if a point lies i to i + 1 layers above the ground.
    std::uint64_t layers;
    Vec2 position;
    float ground;
    std::int32_t points;
  };

  static std::array<int, 2> covered(const Footprint& footprint, int axis, GridAxis cells);
  bool describe(const Sums& sums, Vec2 sensor, StandingCell& cell) const;
  void sort_cells();
  int strip_of(int row, int column) const { return row * strips_in_row_ + column / kStrip; }
  static unsigned bit_of(const StandingCell& cell) { return 1U << (cell.column % kStrip); }

  /// Cells are indexed by strips of this many columns of one row.
  static constexpr int kStrip = 16;

  float least_top_;
  float layer_height_;
  float beam_spread_;
  float clearance_ = 0;
  BevGrid grid_;
  Scratch<Sums> sums_;
  Scratch<StandingCell> cells_;
  Scratch<StandingCell> unsorted_;
  int size_ = 0;
  int strips_in_row_ = 0;
  Scratch<int> strip_starts_;
  /// A bit for each column of a strip that has a cell.
  Scratch<std::uint16_t> strip_columns_;
};

}  // namespace sightline::geometric
