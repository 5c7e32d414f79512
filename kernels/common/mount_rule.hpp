// What becomes of one sensor's points on their way into the rig's frame, at the frame's stamp.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "kernels/common/point_screen.hpp"
#include "kernels/common/scan_rule.hpp"
#include "kernels/common/screw_motion.hpp"
#include "sightline/points.hpp"

namespace sightline {

/// The times as a cloud of one field.
inline PointsView time_column(const PointTimes& times, std::int64_t count) {
  return {times.data, count, times.step, {{{0, times.type}}}, 1, times.device};
}

/// Turns a point's time, as its driver wrote it, into seconds after the scan's stamp.
struct TimeScale {
  double zero = 0;
  double unit = 1;

  constexpr double seconds(double value) const { return (value - zero) * unit; }
};

struct MountRule {
  PointScreen screen;
  /// Its transform ends in the rig's frame, from which `model_from_rig` leads on for the ego boxes.
  ScanRule scan;
  RigidTransform model_from_rig;

  /// Unset if the points stay where the mount puts them.
  std::optional<ScrewMotion> motion;
  /// The seconds from the frame's stamp to the scan's.
  float offset = 0;
  /// On the host, if there are any.
  PointTimes times;
  TimeScale time_scale;
  /// Points in this box ride on the vehicle, so the motion leaves them in it, for a later cut.
  std::optional<std::array<float, 6>> vehicle_range;
  bool vehicle_is_in_model_frame = false;
};

struct MountTally {
  ScreenTally screen{};
  /// In the sensor's own ego box.
  std::int32_t ego = 0;
  /// Of the others, those with a finite time beyond kMaxPointTime.
  std::int32_t untimely = 0;
};

}  // namespace sightline
