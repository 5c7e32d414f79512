// The value of one feature of one point of a pillar.
#pragma once

#include "kernels/common/grid_cell.hpp"

namespace sightline {

/// What a point's value is measured from.
enum class FeatureOrigin { kZero, kMean, kCenter };

struct FeatureRule {
  /// Which of the point's values. Only x, y and z have a mean and a centre.
  int value = 0;
  FeatureOrigin origin = FeatureOrigin::kZero;
  float shift = 0;
  float scale = 1;
};

/// In the order of operations that OpenPCDet and mmdetection3d use.
constexpr float cell_center(int index, GridAxis axis) {
  return static_cast<float>(index) * axis.cell_size + (axis.cell_size / 2 + axis.min);
}

constexpr float feature_value(float value, float origin, float shift, float scale) {
  return (value - origin - shift) / scale;
}

}  // namespace sightline
