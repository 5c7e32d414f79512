#include "kernels/ascend/host/prepared_boxes.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/ascend/device/tasks.h"
#include "kernels/common/exact_pair.hpp"
#include "kernels/common/margins.h"

namespace sightline::ascend {
namespace {

using Extras = std::array<double, kExtraRows>;

bool is_idle(const Box& box, const PairRule& rule, double threshold) {
  if (std::isnan(box.x) || !can_suppress(rule.metric, threshold)) return true;
  if (rule.metric == Metric::kOnSight) return exact::is_exempt(rule, box.x, box.y);
  return is_iou(rule.metric) &&
         (box.dx == 0 || box.dy == 0 || (rule.metric == Metric::kIou3d && box.dz == 0));
}

/// All but the class. A box that float32 cannot serve keeps a trust of -1.
Extras extras_of(const Box& box, const PairRule& rule, double threshold) {
  Extras extras{};
  extras[kTrust] = -1;
  const OnSightOptions& sight = rule.sight;
  if (std::max<double>({std::fabs(box.x), std::fabs(box.y), std::fabs(box.z), box.dx, box.dy,
                        box.dz, threshold}) > kLargestLength) {
    return extras;
  }
  if (rule.metric == Metric::kOnSight) {
    const double x = box.x - sight.sensor_x;
    const double y = box.y - sight.sensor_y;
    if (!ray_fits_float(x * x + y * y, threshold * threshold) ||
        std::max<double>({std::fabs(box.yaw), sight.max_distance, sight.max_heading_difference}) >
            kLargestLength) {
      return extras;
    }
    extras[kCos] = x;
    extras[kSin] = y;
  } else if (is_iou(rule.metric)) {
    const auto footprint = exact::to_solid(box).footprint;
    extras[kCos] = footprint.cos;
    extras[kSin] = footprint.sin;
    extras[kRadius] = std::hypot(footprint.half_x, footprint.half_y) + kLeastRadius;
  }
  extras[kLimit] = is_iou(rule.metric) ? overlap_share(threshold) : threshold * threshold;
  extras[kTrust] = kTrusted;
  return extras;
}

}  // namespace

void PreparedBoxes::reserve(std::int64_t boxes) {
  fields_.reserve(boxes * kBoxFields * std::int64_t{sizeof(float)});
  extras_.reserve(boxes * kExtraRows);
  sorted_labels_.reserve(boxes);
}

void PreparedBoxes::prepare(const BoxColumns& boxes, const PairRule& rule, bool as_float16) {
  const std::int64_t count = boxes.count;
  std::int32_t* const labels = sorted_labels_.data();
  std::int32_t* const labels_end = boxes.labels ? std::copy_n(boxes.labels, count, labels) : labels;
  std::sort(labels, labels_end);

  for (std::int64_t index = 0; index < count; ++index) {
    const std::int32_t label = boxes.labels ? boxes.labels[index] : 0;
    const double threshold = rule.threshold_of(label);
    const Box box = boxes.box(index);
    Extras extras{};
    if (!is_idle(box, rule, threshold)) {
      extras = extras_of(box, rule, threshold);
      extras[kClass] =
          static_cast<double>(std::lower_bound(labels, labels_end, label) - labels + 1);
    }
    for (std::uint32_t row = 0; row < kExtraRows; ++row) {
      extras_[row * count + index] = static_cast<float>(extras[row]);
    }
    for (int field = 0; field < kBoxFields; ++field) {
      const float value =
          extras[kTrust] > 0 && boxes.fields[field] ? boxes.fields[field][index] : 0;
      if (as_float16) {
        reinterpret_cast<Float16*>(fields_.data())[field * count + index] = to_float16(value);
      } else {
        reinterpret_cast<float*>(fields_.data())[field * count + index] = value;
      }
    }
  }
}

}  // namespace sightline::ascend
