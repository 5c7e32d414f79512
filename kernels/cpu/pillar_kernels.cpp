#include "kernels/cpu/pillar_kernels.hpp"

#include <algorithm>
#include <array>

#include "kernels/cpu/with_constant.hpp"
#include "sightline/pillars.hpp"

namespace sightline::cpu {
namespace {

// A pillar's origins: 0, then its mean in x, y and z, then its centre.
using Origins = std::array<float, 7>;

Origins origins_of(const Pillars& pillars, std::int64_t pillar, const float* points) {
  const std::int32_t count = pillars.counts[pillar];
  float sums[3] = {};
  for (std::int64_t slot = 0; slot < count; ++slot) {
    for (int axis = 0; axis < 3; ++axis) {
      sums[axis] += points[slot * pillars.values_per_point + axis];
    }
  }
  const auto divisor = static_cast<float>(count);
  const std::int32_t* const zyx = pillars.coords + 3 * pillar;
  return {0,
          sums[0] / divisor,
          sums[1] / divisor,
          sums[2] / divisor,
          cell_center(zyx[2], pillars.grid.x),
          cell_center(zyx[1], pillars.grid.y),
          cell_center(zyx[0], pillars.grid.z)};
}

// The rules as one array a field, so that a point's features are computed as vectors.
struct RuleColumns {
  explicit RuleColumns(const std::vector<FeatureRule>& rules) {
    for (const FeatureRule& rule : rules) {
      const int first_origin = rule.origin == FeatureOrigin::kMean ? 1 : 4;
      value[count] = rule.value;
      origin[count] = rule.origin == FeatureOrigin::kZero ? 0 : first_origin + rule.value;
      shift[count] = rule.shift;
      scale[count] = rule.scale;
      ++count;
    }
  }

  int count = 0;
  int value[kMaxPillarFeatures]{};
  int origin[kMaxPillarFeatures]{};
  float shift[kMaxPillarFeatures]{};
  float scale[kMaxPillarFeatures]{};
};

template <class Width>
void write_features(const Pillars& pillars, const RuleColumns& rules, Width width,
                    const std::int32_t* stale_slots, float* __restrict features) {
  constexpr std::int64_t kAhead = 8;
  const std::int64_t row_in = pillars.max_points * pillars.values_per_point;
  const std::int64_t row_out = pillars.max_points * width;
  for (std::int64_t pillar = 0; pillar < pillars.size; ++pillar) {
    const std::int64_t later = std::min(pillar + kAhead, pillars.size - 1);
    __builtin_prefetch(pillars.values + later * row_in);
    __builtin_prefetch(features + later * row_out);

    const float* point = pillars.values + pillar * row_in;
    const Origins origins = origins_of(pillars, pillar, point);
    float origin[kMaxPillarFeatures];
    for (int i = 0; i < width; ++i) origin[i] = origins[rules.origin[i]];

    float* const row = features + pillar * row_out;
    const std::int64_t count = pillars.counts[pillar];
    for (std::int64_t slot = 0; slot < count; ++slot, point += pillars.values_per_point) {
      for (int i = 0; i < width; ++i) {
        row[slot * width + i] =
            feature_value(point[rules.value[i]], origin[i], rules.shift[i], rules.scale[i]);
      }
    }
    const std::int64_t stale = stale_slots != nullptr ? stale_slots[pillar] : pillars.max_points;
    if (stale > count) std::fill(row + count * width, row + stale * width, 0.0F);
  }
}

}  // namespace

void write_pillar_features(const Pillars& pillars, const std::vector<FeatureRule>& rules,
                           const std::int32_t* stale_slots, float* features) {
  const RuleColumns columns(rules);
  with_constant<9, 10, 11>(columns.count, [&](auto width) {
    write_features(pillars, columns, width, stale_slots, features);
  });
}

// Nearly every store misses the cache, so its line is asked for well ahead.
void scatter_channel(CanvasCells stale, CanvasCells fresh, const float* values, std::int64_t stride,
                     float* channel) {
  const auto for_each_cell = [channel](CanvasCells list, const auto& value_of) {
    constexpr std::int64_t kAhead = 32;
    for (std::int64_t i = 0; i < list.count; ++i) {
      __builtin_prefetch(channel + list.cells[std::min(i + kAhead, list.count - 1)]);
      channel[list.cells[i]] = value_of(i);
    }
  };
  for_each_cell(stale, [](std::int64_t /*pillar*/) { return 0.0F; });
  for_each_cell(fresh, [=](std::int64_t pillar) { return values[pillar * stride]; });
}

}  // namespace sightline::cpu
