// Connected groups of standing cells, at one scale after another.
#pragma once

#include <cstdint>
#include <vector>

#include "core/scratch.hpp"
#include "heads/geometric/standing_cells.hpp"

namespace sightline::geometric {

/// Union-find over runs of adjacent cells in a row. Scales nest, so each starts from the last.
class Clustering {
 public:
  /// May throw std::bad_alloc.
  Clustering();
  /// May throw std::bad_alloc.
  void reserve(std::int64_t points);

  /// Starts again, with those cells whose tops lie within `tops`. They are ordered by row, then
  /// column. A cluster that comes to span more than `max_span` rows or columns is dropped, and so
  /// no longer swallows its neighbours.
  void begin(const StandingCell* cells, int count, Interval tops, float max_span);

  /// Joins cells with at most `gap` cells of space between them. Gaps rise from call to call.
  void join(float gap);

  /// Calls `visit(members, count)` for each cluster that the last join() made or changed, if it has
  /// at least `min_points` points.
  template <class Visit>
  void for_each_new_cluster(int min_points, const Visit& visit) {
    for (int i = 0; i < live_count_; ++i) {
      const int run = live_[i].run;
      Group& group = groups_[run];
      if (parents_[run] != run || !group.is_new) continue;
      group.is_new = false;
      if (group.points >= min_points) visit(members_.data(), gather_members(run));
    }
  }

  /// The same for all clusters.
  template <class Visit>
  void for_each_cluster(int min_points, const Visit& visit) {
    for (int i = 0; i < live_count_; ++i) groups_[live_[i].run].is_new = true;
    for_each_new_cluster(min_points, visit);
  }

 private:
  struct Run {
    int first_cell;
    std::int16_t row, left, right;
    /// The runs of a cluster form a ring.
    int next;
  };
  /// Kept for the root of each cluster, which is its first run.
  struct Group {
    std::int32_t points;
    std::int16_t last_row, left, right;
    bool is_new;
  };

  /// A run of a cluster that has not been dropped.
  struct LiveRun {
    int run;
    std::int16_t left, right;
  };

  void list_live_runs();
  int find(int run);
  void unite(int a, int b);
  void join_rows(int upper, int lower, int reach);
  int gather_members(int root);

  const StandingCell* cells_ = nullptr;
  float max_span_ = 0;
  int live_count_ = 0;
  Scratch<LiveRun> live_;
  Scratch<Run> runs_;
  Scratch<int> parents_;
  Scratch<Group> groups_;
  Scratch<StandingCell> members_;
  /// The first live run of each row that has any, then live_count_.
  std::vector<int> row_starts_;
  /// How many columns apart two cells may be, for each number of rows that they are apart.
  std::vector<int> reach_;
};

}  // namespace sightline::geometric
