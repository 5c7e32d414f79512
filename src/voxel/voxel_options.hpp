// What follows from a VoxelOptions.
#pragma once

#include <cstdint>
#include <limits>

#include "kernels/common/voxel_cell.hpp"
#include "sightline/voxels.hpp"

namespace sightline {

/// Checks every option, as validate() does.
Result<VoxelGrid> make_voxel_grid(const VoxelOptions& options);

/// The most voxels that `points` points can make.
std::int64_t most_voxels(const VoxelOptions& options, const VoxelGrid& grid, std::int64_t points);

/// The most points that a voxel keeps.
inline std::int32_t point_cap(const VoxelOptions& options) {
  return options.form == VoxelForm::kDynamic ? std::numeric_limits<std::int32_t>::max()
                                             : options.max_points;
}

/// The shape of Voxels::values().
Dims values_shape(const VoxelOptions& options, std::int64_t voxels, int values_per_point);

}  // namespace sightline
