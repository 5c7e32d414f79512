// The passes of preprocessing over a cloud's points on the host.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/common/mount_rule.hpp"
#include "kernels/common/point_screen.hpp"
#include "kernels/common/scan_rule.hpp"
#include "sightline/points.hpp"

namespace sightline::cpu {

/// Separate arrays of x, y, z and intensity.
using SweepColumns = std::array<float*, 4>;

inline SweepColumns columns_from(SweepColumns columns, std::int64_t first) {
  for (float*& column : columns) column += first;
  return columns;
}

/// Writes the records of the points that stay, in the model's frame. If `memory` is given, it gets
/// those of a later sweep, in the sensor's frame. If `kept` is, it gets 1 for each point that
/// stays, and else 0. All have room for all points.
ScanCounts write_scan(const ScanRule& rule, const PointsView& points, float* records,
                      const SweepColumns* memory, std::uint8_t* kept);

/// The same for a scan that `mount` first screens and takes into the rig's frame, which is then the
/// sensor's frame of `rule`. That has no anchor. What the mount drops does not count as finite.
ScanCounts write_mounted_scan(const MountRule& mount, const ScanRule& rule,
                              const PointsView& points, float* records, const SweepColumns* memory,
                              std::uint8_t* kept, MountTally& tally);

/// Writes the records of `count` remembered points, moved.
void write_sweep(const RigidTransform& transform, const SweepColumns& sweep, std::int64_t count,
                 float time_lag, float* records);

struct ScreenFindings {
  /// Its `no_returns` stays 0.
  ScreenTally tally{};
  /// Whether screen_row would drop a point.
  bool drops = false;
};

/// Of the points from `first` up to `end`.
ScreenFindings inspect_points(const PointScreen& screen, const PointsView& points,
                              std::int64_t first, std::int64_t end);

}  // namespace sightline::cpu
