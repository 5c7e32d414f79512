#include "heads/obstacles/cell_ground.hpp"

#include <algorithm>
#include <cmath>

namespace sightline::obstacles {
namespace {

// A cell this far above the clearance may still be ground.
constexpr float kDoubt = 0.2F;
// Cells are level if their tops differ by at most this, and they are at most so many cells apart.
constexpr float kLevelStep = 0.08F;
constexpr int kLevelReach = 2;
// A cell is level with a square if its top is this close to the height of that.
constexpr float kLevelSquare = 0.15F;

// Calls `visit(index)` for the occupied cells that are level with one, until it returns true.
template <class Visit>
bool any_level_cell(const OccupiedCells& cells, std::int32_t own, const Visit& visit) {
  const BevGrid& grid = cells.grid();
  const int own_row = cells.cells()[own] / grid.x.cells;
  const int own_column = cells.cells()[own] % grid.x.cells;
  const int last_row = std::min(own_row + kLevelReach, grid.y.cells - 1);
  const int last_column = std::min(own_column + kLevelReach, grid.x.cells - 1);
  const float top = cells.spans()[own].top;
  for (int row = std::max(own_row - kLevelReach, 0); row <= last_row; ++row) {
    for (int column = std::max(own_column - kLevelReach, 0); column <= last_column; ++column) {
      const std::int32_t other = cells.index_at(row, column);
      if (other == OccupiedCells::kNone) continue;
      if (std::abs(cells.spans()[other].top - top) <= kLevelStep && visit(other)) return true;
    }
  }
  return false;
}

}  // namespace

CellGround::CellGround(const BevOptions& options, const BevGrid& grid)
    : clearance_(options.ground_clearance),
      estimator_(grid, options.max_ground_slope),
      squares_(static_cast<std::size_t>(estimator_.rows()) * estimator_.columns()) {
  for (int cell = 0; cell < std::max(grid.x.cells, grid.y.cells); ++cell)
    square_of_.push_back(cell / grid.ground_factor);
}

void CellGround::reserve(std::int64_t cells) {
  heights_.reserve(cells);
  states_.reserve(cells);
  doubtful_.reserve(cells);
  pending_.reserve(cells);
}

const float* CellGround::run(const OccupiedCells& cells) {
  estimator_.run(cells.cells(), cells.spans(), cells.size(), squares_.data());
  judge_by_squares(cells);
  spread(cells);
  return heights_.data();
}

void CellGround::judge_by_squares(const OccupiedCells& cells) {
  const int columns = cells.grid().x.cells;
  const float clearance = clearance_;
  int standing = 0;
  for (std::int32_t i = 0, count = cells.size(); i < count; ++i) {
    const std::int32_t cell = cells.cells()[i];
    heights_[i] =
        squares_[square_of_[cell / columns] * estimator_.columns() + square_of_[cell % columns]];
    states_[i] = State::kBare;
    doubtful_[standing] = i;
    standing += static_cast<int>(cells.spans()[i].top - heights_[i] > clearance);
  }
  doubtful_count_ = 0;
  for (int next = 0; next < standing; ++next) {
    const std::int32_t i = doubtful_[next];
    const std::int32_t cell = cells.cells()[i];
    const float top = cells.spans()[i].top;
    states_[i] = State::kSettled;
    if (lies_between_level_squares(square_of_[cell / columns], square_of_[cell % columns], top)) {
      heights_[i] = top;
    } else if (top - heights_[i] <= clearance + kDoubt) {
      states_[i] = State::kDoubtful;
      doubtful_[doubtful_count_++] = i;
    }
  }
}

bool CellGround::lies_between_level_squares(int row, int column, float top) const {
  const int columns = estimator_.columns();
  if (row == 0 || column == 0 || row + 1 == estimator_.rows() || column + 1 == columns)
    return false;
  const float* const own = &squares_[row * columns + column];
  float least = kLevelSquare;
  for (const int step : {1, columns - 1, columns, columns + 1}) {
    least = std::min(least, std::max(std::abs(own[step] - top), std::abs(own[-step] - top)));
  }
  return least < kLevelSquare;
}

void CellGround::spread(const OccupiedCells& cells) {
  int pending = 0;
  const auto accept = [&](std::int32_t index) {
    if (states_[index] != State::kDoubtful) return false;
    const CellSpan span = cells.spans()[index];
    const bool is_flat = span.top - span.low <= clearance_;
    heights_[index] = span.top;
    states_[index] = is_flat ? State::kBare : State::kSettled;
    if (is_flat) pending_[pending++] = index;
    return false;
  };
  const auto is_bare = [&](std::int32_t index) { return states_[index] == State::kBare; };
  for (int i = 0; i < doubtful_count_; ++i) {
    const std::int32_t index = doubtful_[i];
    if (states_[index] != State::kDoubtful || !any_level_cell(cells, index, is_bare)) continue;
    accept(index);
    while (pending > 0) any_level_cell(cells, pending_[--pending], accept);
  }
}

}  // namespace sightline::obstacles
