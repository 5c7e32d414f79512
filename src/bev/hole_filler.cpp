#include "bev/hole_filler.hpp"

#include <algorithm>

namespace sightline {
namespace {

// A fine cell's centre lies a quarter of the way from its coarse cell's centre to the next one.
float blend(float own, float next) { return 0.75F * own + 0.25F * next; }

}  // namespace

HoleFiller::HoleFiller(int rows, int columns) : blended_row_(columns / 2 + 3) {
  for (;; rows = (rows + 1) / 2, columns = (columns + 1) / 2) {
    levels_.push_back({rows, columns, std::vector<Cell>(static_cast<std::size_t>(rows) * columns)});
    if (rows == 1 && columns == 1) break;
  }
}

void HoleFiller::clear() { std::fill(levels_[0].cells.begin(), levels_[0].cells.end(), Cell{}); }

void HoleFiller::fill(float* map) {
  const std::size_t top = levels_.size() - 1;
  for (std::size_t level = 0; level < top; ++level) average(levels_[level], levels_[level + 1]);
  for (std::size_t level = top; level > 0; --level) interpolate(levels_[level], levels_[level - 1]);
  for (const Cell& cell : levels_[0].cells) *map++ = cell.value;
}

// Unknown cells hold 0. An odd last row or column is counted twice.
void HoleFiller::average(const Level& fine, Level& coarse) {
  Cell* out = coarse.cells.data();
  for (int row = 0; row < fine.rows; row += 2) {
    const Cell* lower = &fine.cells[static_cast<std::size_t>(row) * fine.columns];
    const Cell* upper = row + 1 < fine.rows ? lower + fine.columns : lower;
    for (int left = 0; left < fine.columns; left += 2) {
      const int right = std::min(left + 1, fine.columns - 1);
      const float sum =
          (lower[left].value + lower[right].value) + (upper[left].value + upper[right].value);
      const float known =
          (lower[left].known + lower[right].known) + (upper[left].known + upper[right].known);
      *out++ = {sum / std::max(known, 1.0F), std::min(known, 1.0F)};
    }
  }
}

void HoleFiller::interpolate(const Level& coarse, Level& fine) {
  const auto coarse_row = [&](int row) {
    const auto clamped = static_cast<std::size_t>(std::clamp(row, 0, coarse.rows - 1));
    return &coarse.cells[clamped * coarse.columns];
  };
  float* const blended = blended_row_.data() + 1;
  Cell* out = fine.cells.data();
  for (int row = 0; row < fine.rows; ++row) {
    const Cell* own = coarse_row(row / 2);
    const Cell* next = coarse_row(row / 2 + row % 2 * 2 - 1);
    for (int column = 0; column < coarse.columns; ++column) {
      blended[column] = blend(own[column].value, next[column].value);
    }
    blended[-1] = blended[0];
    blended[coarse.columns] = blended[coarse.columns - 1];
    for (int column = 0; column < fine.columns; ++column, ++out) {
      const float* parent = blended + column / 2;
      out->value += (1 - out->known) * blend(*parent, parent[column % 2 * 2 - 1]);
    }
  }
}

}  // namespace sightline
