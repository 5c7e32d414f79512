// Pillar features, and the scatter of encoded pillars.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/common/pillar_feature.hpp"
#include "kernels/common/voxel_cell.hpp"

namespace sightline::cpu {

/// Dense arrays, as a Voxels holds them.
struct Pillars {
  const float* values = nullptr;
  const std::int32_t* coords = nullptr;
  const std::int32_t* counts = nullptr;
  std::int64_t size = 0;
  std::int64_t max_points = 0;
  std::int64_t values_per_point = 0;
  VoxelGrid grid;
};

/// Fills [pillars, max_points, rules]. `stale_slots` is null, or holds for each pillar the number
/// of slots after which its row is zero already.
void write_pillar_features(const Pillars& pillars, const std::vector<FeatureRule>& rules,
                           const std::int32_t* stale_slots, float* features);

/// Places in one channel of a canvas.
struct CanvasCells {
  const std::int32_t* cells = nullptr;
  std::int64_t count = 0;
};

/// Zeroes the `stale` cells of a channel, then writes values[i * stride] to fresh cell i.
void scatter_channel(CanvasCells stale, CanvasCells fresh, const float* values, std::int64_t stride,
                     float* channel);

}  // namespace sightline::cpu
