// The grid that BevOptions describe.
#pragma once

#include <cstdint>

#include "kernels/common/grid_cell.hpp"
#include "sightline/bev.hpp"

namespace sightline {

struct BevGrid {
  GridAxis x;
  GridAxis y;
  /// One cell that spans the range.
  GridAxis z;
  /// Cells along the side of a ground cell.
  int ground_factor = 1;

  std::int64_t cell_count() const { return std::int64_t{x.cells} * y.cells; }
};

/// Checks every option.
Result<BevGrid> make_bev_grid(const BevOptions& options);

}  // namespace sightline
