// Pillar features, and the scatter of encoded pillars.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/common/pillar_feature.hpp"

namespace sightline::cpu {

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
