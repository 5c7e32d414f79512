// Bird's-eye-view maps of a point cloud: the ground, and what stands on it.
//
// Lengths are metres, in a right-handed frame with z up.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "sightline/context.hpp"
#include "sightline/export.hpp"
#include "sightline/points.hpp"
#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

/// The most rows, and the most columns, that a map may have.
inline constexpr int kMaxBevSide = 4096;

struct BevOptions {
  /// Least x, y and z, then greatest x, y and z. The x and y spans are whole numbers of cells.
  /// Points are kept from the least z up to, but not including, the greatest.
  std::array<float, 6> range{-51.2F, -51.2F, -5, 51.2F, 51.2F, 5};
  /// The side of a cell. A point's column is floor((x - least x) / cell_size) in float32, and its
  /// row follows from y in the same way.
  float cell_size = 0.2F;
  /// The ground has one height in each square of this side: a whole number of cells.
  float ground_cell_size = 1.0F;
  /// The steepest ground, as rise over run: above 0, at most 1. What rises faster is an object.
  float max_ground_slope = 0.15F;
  /// Points up to this far above the ground belong to it.
  float ground_clearance = 0.25F;
  /// Also makes BevMaps::intensity, which costs a further pass over the points.
  bool with_intensity = false;
};

/// Names the first option that breaks a rule.
SIGHTLINE_API Status validate(const BevOptions& options);

/// One frame's maps. The views are dense, lie on the host and belong to the stage: they are valid
/// until it next runs, reserves or is destroyed.
struct BevMaps {
  /// The grid that the maps lie on.
  BevOptions options;

  /// float32 [rows, columns]: the z of the ground, also under objects and where no point fell.
  ConstTensorView ground;
  /// float32 [rows, columns]: how far a cell's highest point is above the ground. 0 where the cell
  /// is empty or holds only ground.
  ConstTensorView height;
  /// float32 [rows, columns]: a cell's points over those of the fullest cell, so 0 to 1. It is 0
  /// wherever the height is, and those cells do not count as the fullest.
  ConstTensorView density;
  /// float32 [rows, columns], and not set unless the options ask for it: the greatest intensity
  /// among a cell's points, unscaled. It is 0 wherever the height is. A missing, negative or
  /// non-finite intensity counts as 0.
  ConstTensorView intensity;

  /// int32 [cells]: each cell that holds a point, as row * columns + column, by first appearance.
  ConstTensorView occupied_cells;
  /// int32 [points]: each point's index into `occupied_cells`, or -1 if it was dropped.
  ConstTensorView point_cells;

  /// Points dropped for a NaN or infinite coordinate.
  std::int64_t non_finite_points = 0;
  /// Points dropped for lying outside the range.
  std::int64_t out_of_range_points = 0;
};

/// Turns clouds into maps, with the tensor operators of the context's back end. One thread at a
/// time may use an object; separate objects are independent.
class BevStage {
 public:
  SIGHTLINE_API static Result<BevStage> create(const BevOptions& options,
                                               const Context& context = {});

  SIGHTLINE_API BevStage(BevStage&& other) noexcept;
  SIGHTLINE_API BevStage& operator=(BevStage&& other) noexcept;
  SIGHTLINE_API ~BevStage();

  /// After this, a cloud of up to `points` points allocates nothing.
  SIGHTLINE_API Status reserve(std::int64_t points, Growth growth = Growth::kGrow);

  /// `points` lie on the host. With no point in range, all maps are 0.
  SIGHTLINE_API Status run(const PointsView& points, BevMaps& maps);

  SIGHTLINE_API const BevOptions& options() const;

 private:
  class Impl;
  explicit BevStage(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace sightline
