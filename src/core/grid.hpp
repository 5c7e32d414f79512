// Dividing a range into whole cells.
#pragma once

#include <optional>

#include "kernels/common/grid_cell.hpp"
#include "sightline/status.hpp"

namespace sightline {

/// round(length / cell_size), if that is at least 1 and within 1% of a cell of the quotient.
std::optional<double> whole_cells(double length, double cell_size);

/// The axis called `name`, such as 'x'. `cell_size` is finite and positive. Fails, with a message
/// about "range", unless min to max is 1 to `max_cells` whole cells.
Result<GridAxis> make_grid_axis(char name, float min, float max, float cell_size, int max_cells);

}  // namespace sightline
