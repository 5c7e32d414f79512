// Checking a PointsView and reading its fields.
#pragma once

#include <cstdint>
#include <string_view>

#include "sightline/points.hpp"
#include "sightline/status.hpp"

namespace sightline {

/// Point indices are 32-bit inside the stages.
inline constexpr std::int64_t kMaxPoints = std::int64_t{1} << 30;

inline constexpr int kIntensityField = 3;
inline constexpr int kTimeLagField = 4;

/// Fails unless `location` is the host or `device`. The message starts with the two strings.
Status check_reachable(std::string_view operation, std::string_view subject, Device location,
                       Device device);

/// Fails unless the view is on the host or `device` and has x, y and z, and every field lies in the
/// record.
Status check_points(std::string_view operation, const PointsView& points, Device device);
Status check_host_points(std::string_view operation, const PointsView& points);

/// Writes one field of the points from `first` on, as float32, to `count` adjacent values.
void read_point_field(const PointsView& points, int field, std::int64_t first, std::int64_t count,
                      float* values);

}  // namespace sightline
