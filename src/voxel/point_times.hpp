// Finds what a driver meant by its points' times.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "kernels/common/mount_rule.hpp"
#include "sightline/sensors.hpp"

namespace sightline {

/// A checked scan on the host that has times. Only failures allocate.
struct TimedScan {
  const PointsView& points;
  const PointTimes& times;
  std::optional<std::int64_t> stamp_ns;
  const PointTimeOptions& options;
  /// That of the options, for messages.
  std::string_view key;

  /// Finds the scale under which a sample of the returns lies near the stamp, and sets `reach` to
  /// the most seconds that one of those is from it.
  Status find_scale(TimeScale& scale, double& reach) const;
  /// The failure of a scan whose times fit no scale.
  Status refuse() const;
};

}  // namespace sightline
