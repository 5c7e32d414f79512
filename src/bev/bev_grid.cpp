#include "bev/bev_grid.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "core/grid.hpp"

namespace sightline {
namespace {

Status check_scalars(const BevOptions& options) {
  if (!std::isfinite(options.cell_size) || options.cell_size <= 0) {
    return invalid_argument("cell_size is {}, expected a finite length above 0", options.cell_size);
  }
  if (!(options.max_ground_slope > 0 && options.max_ground_slope <= 1)) {
    return invalid_argument("max_ground_slope is {}, expected above 0 and at most 1",
                            options.max_ground_slope);
  }
  if (!std::isfinite(options.ground_clearance) || options.ground_clearance < 0) {
    return invalid_argument("ground_clearance is {}, expected a finite height of 0 or more",
                            options.ground_clearance);
  }
  return {};
}

Status fill_grid(const BevOptions& options, BevGrid& grid) {
  SIGHTLINE_TRY(check_scalars(options));
  GridAxis* const axes[] = {&grid.x, &grid.y, &grid.z};
  for (int index = 0; index < 3; ++index) {
    const float min = options.range[index];
    const float max = options.range[index + 3];
    const float cell_size = index == 2 ? max - min : options.cell_size;
    const Result<GridAxis> axis = make_grid_axis("xyz"[index], min, max, cell_size, kMaxBevSide);
    SIGHTLINE_TRY(axis.status());
    *axes[index] = *axis;
  }
  const std::optional<double> factor = whole_cells(options.ground_cell_size, options.cell_size);
  if (!factor || *factor > kMaxBevSide) {
    return invalid_argument("ground_cell_size is {}, expected 1 to {} whole cells of {}",
                            options.ground_cell_size, kMaxBevSide, options.cell_size);
  }
  grid.ground_factor = static_cast<int>(*factor);
  return {};
}

}  // namespace

Result<BevGrid> make_bev_grid(const BevOptions& options) {
  BevGrid grid;
  SIGHTLINE_TRY(prefixed("bev", fill_grid(options, grid)));
  return grid;
}

Status validate(const BevOptions& options) {
  return catch_out_of_memory([&] { return make_bev_grid(options).status(); });
}

}  // namespace sightline
