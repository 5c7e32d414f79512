#include "heads/geometric/clustering.hpp"

#include <cmath>
#include <utility>

namespace sightline::geometric {

Clustering::Clustering() : reach_(kMaxBevSide + 2) { row_starts_.reserve(kMaxBevSide + 1); }

void Clustering::reserve(std::int64_t points) {
  const std::int64_t cells = StandingCells::most_cells(points);
  runs_.reserve(cells);
  live_.reserve(cells);
  parents_.reserve(cells);
  groups_.reserve(cells);
  members_.reserve(cells);
}

void Clustering::begin(const StandingCell* cells, int count, Interval tops, float max_span) {
  cells_ = cells;
  max_span_ = max_span;
  int last = -1;
  for (int index = 0; index < count; ++index) {
    const StandingCell& cell = cells_[index];
    if (!tops.contains(cell.top)) continue;
    const bool same_row = last >= 0 && runs_[last].row == cell.row;
    if (same_row && runs_[last].right + 1 == cell.column) {
      runs_[last].right = groups_[last].right = cell.column;
      groups_[last].points += cell.points;
      continue;
    }
    ++last;
    live_[last].run = last;
    runs_[last] = {index, cell.row, cell.column, cell.column, last};
    groups_[last] = {cell.points, cell.row, cell.column, cell.column, true};
    parents_[last] = last;
  }
  live_count_ = last + 1;
  list_live_runs();
}

void Clustering::list_live_runs() {
  row_starts_.clear();
  int count = 0;
  int row = -1;
  for (int i = 0; i < live_count_; ++i) {
    const int index = live_[i].run;
    const int root = parents_[index] = parents_[parents_[index]];  // Earlier runs point to roots.
    const Group& group = groups_[root];
    const int span = std::max(group.last_row - runs_[root].row, group.right - group.left);
    if (static_cast<float>(span) > max_span_) continue;
    const Run& run = runs_[index];
    if (std::exchange(row, run.row) != run.row) row_starts_.push_back(count);
    live_[count++] = {index, run.left, run.right};
  }
  live_count_ = count;
  row_starts_.push_back(count);
}

void Clustering::join(float gap) {
  const float space = std::min(gap, float{kMaxBevSide}) + 0.01F;
  const int row_reach = static_cast<int>(space) + 1;
  for (int rows = 0; rows <= row_reach; ++rows) {
    const auto between = static_cast<float>(std::max(rows - 1, 0));
    reach_[rows] = static_cast<int>(std::sqrt(space * space - between * between)) + 1;
  }

  const auto row_of = [&](int index) { return runs_[live_[row_starts_[index]].run].row; };
  for (int upper = 0; upper + 1 < static_cast<int>(row_starts_.size()); ++upper) {
    for (int i = row_starts_[upper] + 1; i < row_starts_[upper + 1]; ++i) {
      if (live_[i].left - live_[i - 1].right <= reach_[0]) unite(live_[i - 1].run, live_[i].run);
    }
    for (int lower = upper - 1; lower >= 0 && row_of(upper) - row_of(lower) <= row_reach; --lower) {
      join_rows(upper, lower, reach_[row_of(upper) - row_of(lower)]);
    }
  }
  list_live_runs();
}

// Merges the two rows from the left. Where that skips a pair within reach, the two runs that it
// passed over in one row are within reach of each other, and so already joined.
void Clustering::join_rows(int upper, int lower, int reach) {
  int a = row_starts_[upper];
  int b = row_starts_[lower];
  const int a_end = row_starts_[upper + 1];
  const int b_end = row_starts_[lower + 1];
  while (a < a_end && b < b_end) {
    const LiveRun first = live_[a];
    const LiveRun second = live_[b];
    const int distance = std::max(first.left - second.right, second.left - first.right);
    // One rare branch, in place of two that cannot be predicted.
    const int apart = static_cast<int>(parents_[first.run] != parents_[second.run]);
    if ((apart & static_cast<int>(distance <= reach)) != 0) unite(first.run, second.run);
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
    // Most runs are a cell or two, for which a call to memmove costs more than the copy.
    const StandingCell* cell = cells_ + runs_[run].first_cell;
    do {
      *end++ = *cell;
    } while (cell++->column != runs_[run].right);
    run = runs_[run].next;
  } while (run != root);
  return static_cast<int>(end - members_.data());
}

}  // namespace sightline::geometric
