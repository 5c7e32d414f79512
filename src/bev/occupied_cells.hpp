// The cells of a BEV grid that hold points.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backends/mirrored_buffer.hpp"
#include "bev/bev_grid.hpp"
#include "bev/ground_estimator.hpp"
#include "core/point_positions.hpp"
#include "core/scratch.hpp"
#include "sightline/ops.hpp"

namespace sightline {

/// A frame's work does not depend on the size of the grid. Any call may throw std::bad_alloc.
class OccupiedCells {
 public:
  static constexpr std::int32_t kNone = -1;

  /// Points from `max_z` up are out of range.
  OccupiedCells(const BevGrid& grid, float max_z, Context context);
  /// Comes first, and once.
  Status prepare();
  void reserve(std::int64_t points);

  /// The points are checked, lie on the host and have been reserved for.
  Status run(const PointsView& points);

  const BevGrid& grid() const { return grid_; }
  std::int32_t size() const { return size_; }
  /// Each as row * columns + column, by first appearance.
  const std::int32_t* cells() const { return cells_.data(); }
  const CellSpan* spans() const { return spans_.data(); }
  /// Each point's index into those two, or kNone if it was dropped.
  const std::int32_t* point_cells() const { return point_cells_.data(); }
  /// The same for a cell of the grid, which has none if it is empty.
  std::int32_t index_at(int row, int column) const {
    return index_of_cell_[row * grid_.x.cells + column];
  }

  std::int64_t non_finite_points() const { return non_finite_points_; }
  std::int64_t out_of_range_points() const { return out_of_range_points_; }

 private:
  void forget_last_frame();
  Status bin_points(const PointsView& points, std::int64_t first, int count);
  void gather_cells(std::int32_t* point_cells, int count, Lookahead ahead);
  void number_cells(std::int32_t* point_cells, int count, Lookahead ahead);

  BevGrid grid_;
  float max_z_;
  Context context_;

  /// Points are binned in blocks: on the host small enough for the cache, on a device few.
  int block_ = context_.device() == Device{} ? 1024 : 1 << 16;
  /// For each point of a block: x, y and z; column and row.
  std::vector<float> coordinates_;
  MirroredBuffer<float> positions_{context_};
  DeviceBuffer workspace_{context_};
  std::optional<ops::UnaryPlan> floor_;

  Scratch<std::int32_t> point_cells_;
  std::int32_t size_ = 0;
  Scratch<std::int32_t> cells_;
  Scratch<CellSpan> spans_;
  std::vector<std::int32_t> index_of_cell_;
  std::int64_t non_finite_points_ = 0;
  std::int64_t out_of_range_points_ = 0;
};

}  // namespace sightline
