// Moves the values of points into their voxels.
#pragma once

#include <cstdint>

#include "sightline/points.hpp"

namespace sightline::cpu {

struct KeptPoint {
  std::int32_t point;
  /// How many points of its voxel come before it.
  std::int32_t slot;
};

/// Where a frame's points go. Voxels are numbered by first appearance.
struct PointPlaces {
  /// In the order of the input.
  const KeptPoint* kept = nullptr;
  std::int64_t kept_count = 0;
  /// For each point.
  const std::int32_t* voxels = nullptr;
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
