// Reading x, y and z in one pass over the records.
#pragma once

#include <cstdint>

#include "sightline/points.hpp"

namespace sightline {

/// Writes `count` values to each of three separate arrays, for the points from `first` on.
void read_point_positions(const PointsView& points, std::int64_t first, std::int64_t count,
                          float* x, float* y, float* z);

}  // namespace sightline
