// Boxes as the mask and NMS kernels take them: a float32 test rejects the pairs that are far apart,
// and the float64 routine decides all others.
#pragma once

#include <cstdint>

#include "kernels/common/box_access.hpp"
#include "kernels/common/exact_pair.hpp"
#include "kernels/common/reach.hpp"

namespace sightline::cuda {

/// All that most pairs need, in one load.
struct alignas(16) Disc {
  float x, y;
  /// The discs of two boxes that suppress each other meet. NaN for an invalid box.
  float radius;
  std::int32_t label;

  SIGHTLINE_PORTABLE bool meets(Disc other) const {
    return label == other.label && circles_meet(x - other.x, y - other.y, radius + other.radius);
  }
};

struct Shape {
  Box box;
  double threshold;
};

struct PairBoxes {
  /// Only set() reads its class thresholds, so they lie where that is called.
  PairRule rule;
  Disc* discs;
  Shape* shapes;

  SIGHTLINE_PORTABLE void set(std::int64_t index, const ReadBox& read, std::int32_t label) const {
    const double threshold = rule.threshold_of(label);
    const bool by_centres = read.valid && !is_iou(rule.metric);
    const float radius = by_centres ? centre_reach(rule, threshold) / 2 : read.radius();
    discs[index] = {read.box.x, read.box.y, radius, label};
    shapes[index] = {read.box, threshold};
  }

  /// For two boxes whose discs meet.
  SIGHTLINE_PORTABLE bool suppress(std::int64_t a, std::int64_t b) const {
    return exact::suppresses(rule, shapes[a].threshold, shapes[a].box, shapes[b].box);
  }
};

}  // namespace sightline::cuda
