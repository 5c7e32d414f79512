// Which cell of a grid a coordinate lies in: floor(cell_position(...)), if is_cell() accepts it.
#pragma once

#include "core/grid.hpp"

namespace sightline {

/// The coordinate in units of cells. It is a float32 division, as in the training of networks: a
/// product with the reciprocal would put some points in the next cell.
constexpr float cell_position(float coordinate, GridAxis axis) {
  return (coordinate - axis.min) / axis.cell_size;
}

/// Whether a floored position is on the grid, and so safe to convert to an integer. NaN is not.
constexpr bool is_cell(float index, GridAxis axis) {
  // Both are always compared, so that a loop over points has no branch.
  const bool from_first = index >= 0;
  const bool to_last = index < static_cast<float>(axis.cells);
  return from_first && to_last;
}

}  // namespace sightline
