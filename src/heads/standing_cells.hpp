// Ground removal: the cells in which something stands, and how tall it is.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "bev/bev_grid.hpp"
#include "core/scratch.hpp"
#include "heads/footprint.hpp"

namespace sightline::geometric {

struct StandingCell {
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
  /// Heights of `least_top` to `greatest_top` are of interest. May throw std::bad_alloc.
  StandingCells(float least_top, float greatest_top);
  /// May throw std::bad_alloc.
  void reserve(std::int64_t points);
  static std::int64_t most_cells(std::int64_t points) {
    return std::min(points, std::int64_t{kMaxBevSide} * kMaxBevSide);
  }

  /// A frame is begin(), add() for each block of its points, then finish().
  void begin(const BevMaps& maps, const BevGrid& grid);
  void add(const float* x, const float* y, const float* z, const std::int32_t* point_cells,
           int count);
  void finish(const BevMaps& maps);

  /// Ordered by row, then column.
  const StandingCell* data() const { return cells_.data(); }
  int size() const { return row_starts_[grid_.y.cells]; }

  /// Calls `visit(cell)` for each cell whose position is in `footprint`.
  template <class Visit>
  void for_each_in(const Footprint& footprint, const Visit& visit) const {
    const auto [first_row, last_row] = covered(footprint, 1, grid_.y);
    const auto [first_column, last_column] = covered(footprint, 0, grid_.x);
    const auto is_before = [](const StandingCell& cell, int column) {
      return cell.column < column;
    };
    for (int row = first_row; row <= last_row; ++row) {
      const StandingCell* const end = data() + row_starts_[row + 1];
      const StandingCell* cell =
          std::lower_bound(data() + row_starts_[row], end, first_column, is_before);
      for (; cell != end && cell->column <= last_column; ++cell) {
        if (footprint.contains(cell->position)) visit(*cell);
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
  bool describe(const Sums& sums, StandingCell& cell) const;
  void sort_cells(int count);

  float least_top_;
  float layer_height_;
  float clearance_ = 0;
  BevGrid grid_;
  Scratch<Sums> sums_;
  Scratch<StandingCell> cells_;
  Scratch<StandingCell> by_column_;
  std::vector<int> row_starts_;
};

}  // namespace sightline::geometric
