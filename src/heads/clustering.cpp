#include "heads/clustering.hpp"

#include <cmath>
#include <utility>

namespace sightline::geometric {

Clustering::Clustering() : reach_(kMaxBevSide + 2) { row_starts_.reserve(kMaxBevSide + 1); }

void Clustering::reserve(std::int64_t points) {
  const std::int64_t cells = StandingCells::most_cells(points);
  runs_.reserve(cells);
  parents_.reserve(cells);
  groups_.reserve(cells);
  members_.reserve(cells);
}

void Clustering::begin(const StandingCells& cells, float ceiling) {
  cells_ = cells.data();
  row_starts_.clear();
  int last = -1;
  for (int index = 0; index < cells.size(); ++index) {
    const StandingCell& cell = cells_[index];
    if (cell.top > ceiling) continue;
    const bool same_row = last >= 0 && runs_[last].row == cell.row;
    if (same_row && runs_[last].right + 1 == cell.column) {
      runs_[last].right = groups_[last].right = cell.column;
      groups_[last].points += cell.points;
      continue;
    }
    ++last;
    if (!same_row) row_starts_.push_back(last);
    runs_[last] = {index, cell.row, cell.column, cell.column, last};
    groups_[last] = {cell.points, cell.row, cell.column, cell.column, true};
    parents_[last] = last;
  }
  run_count_ = last + 1;
  row_starts_.push_back(run_count_);
}

void Clustering::join(float gap) {
  const float space = std::min(gap, float{kMaxBevSide}) + 0.01F;
  const int row_reach = static_cast<int>(space) + 1;
  for (int rows = 0; rows <= row_reach; ++rows) {
    const auto between = static_cast<float>(std::max(rows - 1, 0));
    reach_[rows] = static_cast<int>(std::sqrt(space * space - between * between)) + 1;
  }

  for (int run = 1; run < run_count_; ++run) {
    const Run& before = runs_[run - 1];
    if (before.row == runs_[run].row && runs_[run].left - before.right <= reach_[0]) {
      unite(run - 1, run);
    }
  }
  const auto row_of = [&](int index) { return runs_[row_starts_[index]].row; };
  for (int upper = 1; upper + 1 < static_cast<int>(row_starts_.size()); ++upper) {
    for (int lower = upper - 1; lower >= 0 && row_of(upper) - row_of(lower) <= row_reach; --lower) {
      join_rows(upper, lower, reach_[row_of(upper) - row_of(lower)]);
    }
  }
}

// Merges the two rows from the left. Where that skips a pair within reach, the two runs that it
// passed over in one row are within reach of each other, and so already joined.
void Clustering::join_rows(int upper, int lower, int reach) {
  int a = row_starts_[upper];
  int b = row_starts_[lower];
  const int a_end = row_starts_[upper + 1];
  const int b_end = row_starts_[lower + 1];
  while (a < a_end && b < b_end) {
    const Run& first = runs_[a];
    const Run& second = runs_[b];
    const int distance = std::max(first.left - second.right, second.left - first.right);
    if (distance <= reach) unite(a, b);
    const int first_ends = static_cast<int>(first.right < second.right);
    a += first_ends;
    b += 1 - first_ends;
  }
}

int Clustering::find(int run) {
  while (parents_[run] != run) run = parents_[run] = parents_[parents_[run]];
  return run;
}

void Clustering::unite(int a, int b) {
  if (parents_[a] == parents_[b]) return;
  const auto [root, other] = std::minmax({find(a), find(b)});
  if (root == other) return;
  parents_[other] = root;
  std::swap(runs_[root].next, runs_[other].next);
  Group& group = groups_[root];
  const Group& joined = groups_[other];
  group = {group.points + joined.points, std::max(group.last_row, joined.last_row),
           std::min(group.left, joined.left), std::max(group.right, joined.right), true};
}

int Clustering::gather_members(int root) {
  StandingCell* end = members_.data();
  int run = root;
  do {
    end = std::copy_n(cells_ + runs_[run].first_cell, runs_[run].right - runs_[run].left + 1, end);
    run = runs_[run].next;
  } while (run != root);
  return static_cast<int>(end - members_.data());
}

}  // namespace sightline::geometric
