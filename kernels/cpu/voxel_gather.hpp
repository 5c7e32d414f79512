// Moves the values of points into their voxels.
#pragma once

#include <cstdint>

#include "sightline/points.hpp"

namespace sightline::cpu {

/// Where a frame's points go. Voxels are numbered by first appearance.
struct PointPlaces {
  /// For each point: its voxel or -1, and how many of that voxel's points come before it.
  const std::int32_t* voxels = nullptr;
  const std::int32_t* ranks = nullptr;
  /// For each voxel.
  const std::int32_t* counts = nullptr;
  std::int64_t voxel_count = 0;
};

/// Writes every element of [voxels, max_points, fields].
void gather_padded(const PointsView& points, const PointPlaces& places, int max_points,
                   float* values);

/// Writes every element of [voxels, fields].
void gather_means(const PointsView& points, const PointPlaces& places, float* means);

}  // namespace sightline::cpu
