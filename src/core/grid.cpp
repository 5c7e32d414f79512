#include "core/grid.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"

namespace sightline {

std::optional<double> whole_cells(double length, double cell_size) {
  const double cells = std::round(length / cell_size);
  if (cells >= 1 && std::abs(length / cell_size - cells) <= 0.01) return cells;
  return {};
}

Result<GridAxis> make_grid_axis(char name, float min, float max, float cell_size, int max_cells) {
  if (!std::isfinite(max - min) || min >= max) {
    return invalid_argument("range is {} to {} in {}, expected finite limits, the lesser first",
                            min, max, name);
  }
  const double length = static_cast<double>(max) - min;
  const double quotient = length / cell_size;
  if (std::round(quotient) > max_cells) {
    return invalid_argument("range is {} to {} in {}, or {:.6g} cells of {}, expected at most {}",
                            min, max, name, quotient, cell_size, max_cells);
  }
  const std::optional<double> cells = whole_cells(length, cell_size);
  if (!cells) {
    return invalid_argument(
        "range is {} to {} in {}, or {:.6g} cells of {}, expected a whole number of cells, as from "
        "{} to {:.7g}",
        min, max, name, quotient, cell_size, min,
        min + std::max(1.0, std::round(quotient)) * cell_size);
  }
  return GridAxis{min, cell_size, static_cast<int>(*cells)};
}

Result<GridAxis> make_voxel_axis(int axis, const std::array<float, 6>& range,
                                 const std::array<float, 3>& voxel_size, int max_cells) {
  const char name = "xyz"[axis];
  const float size = voxel_size[axis];
  if (!std::isfinite(size) || size <= 0) {
    return invalid_argument("voxel_size is {} in {}, expected a finite length above 0", size, name);
  }
  return make_grid_axis(name, range[axis], range[axis + 3], size, max_cells);
}

}  // namespace sightline
