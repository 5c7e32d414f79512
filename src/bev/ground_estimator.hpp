// The height of the ground on a coarse grid, from the lowest point of each of its cells.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "bev/bev_grid.hpp"
#include "bev/hole_filler.hpp"

namespace sightline {

/// The points of one fine cell.
struct CellSpan {
  float low = std::numeric_limits<float>::infinity();
  float top = -std::numeric_limits<float>::infinity();
  std::int32_t count = 0;

  void add(float z) {
    low = std::min(low, z);
    top = std::max(top, z);
    ++count;
  }
};

/// A cell's lowest point is a sample of the ground, unless it is a reflection far below its
/// neighbours, or rises from another sample more steeply than ground can. The ground in all other
/// cells, those hidden under and behind objects, is interpolated.
class GroundEstimator {
 public:
  /// May throw std::bad_alloc.
  GroundEstimator(const BevGrid& grid, float max_slope);

  int rows() const { return rows_; }
  int columns() const { return columns_; }

  /// Writes rows() by columns() heights from `count` fine cells and their points.
  void run(const std::int32_t* cells, const CellSpan* spans, std::int64_t count, float* ground);

 private:
  enum class Kind : std::uint8_t {
    kEmpty,
    kFlat,     ///< Nothing stands right on the lowest point.
    kUpright,  ///< Something does, so it may be the foot or the side of an object.
    kGround,
  };

  void gather_samples(const std::int32_t* cells, const CellSpan* spans, std::int64_t count);
  bool is_pit(int sample) const;
  void drop_pits();
  void bound_by_slope();
  void grow_ground();
  int padded_index(int row, int column) const;

  int fine_columns_;
  int factor_;
  int rows_;
  int columns_;
  /// The grids below have a border of empty cells, so that neighbours need no bounds checks.
  int stride_;
  /// The most that the ground rises from one cell to the next.
  float rise_;
  std::vector<float> low_;
  std::vector<float> top_;
  /// Equals low_ if the fine cell with the lowest point is flat.
  std::vector<float> flat_low_;
  std::vector<Kind> kind_;
  /// The highest that the ground can be, given the slope and the samples all around.
  std::vector<float> bound_;
  /// The index in those grids of each fine row's first cell, and each fine column's offset from it.
  std::vector<int> row_index_;
  std::vector<int> column_offset_;
  std::vector<int> samples_;
  std::vector<int> pending_;
  HoleFiller filler_;
};

}  // namespace sightline
