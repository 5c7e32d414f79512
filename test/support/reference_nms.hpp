// The rules of NMS as plain loops that share no code with the library: overlaps come from polygon
// clipping in extended precision.
#pragma once

#include <cstdint>
#include <vector>

#include "sightline/nms.hpp"

namespace sightline::test {

inline constexpr Metric kAllMetrics[] = {Metric::kIouBev, Metric::kIou3d, Metric::kIouAligned,
                                         Metric::kCircle, Metric::kOnSight};

/// The number that a metric compares with its threshold: the IoU, the centres' distance, or for
/// on_sight the distance from the ray.
double reference_measure(const SuppressionRule& rule, const Box& a, const Box& b);

/// False if either box is invalid.
bool reference_suppresses(const SuppressionRule& rule, double threshold, const Box& a,
                          const Box& b);

/// With suppressed_by always filled.
NmsResult reference_nms(const Candidates& candidates, const NmsOptions& options);

/// [N, N rounded up to 16].
std::vector<std::int16_t> reference_mask(const Candidates& candidates, const SuppressionRule& rule);

}  // namespace sightline::test
