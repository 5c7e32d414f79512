// Several lidars on one moving vehicle. docs/sensors.md has examples.
//
// A rig acts as one sensor. Its frame, such as base_link, is the one whose pose is a frame's
// `world_from_sensor`, and which `preprocess.model_from_sensor` takes into the model's frame. By
// default it is the model's frame itself. The types here are plain values, which threads may share
// while none changes them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sightline/export.hpp"
#include "sightline/frame_context.hpp"
#include "sightline/points.hpp"
#include "sightline/preprocess.hpp"
#include "sightline/status.hpp"

namespace sightline {

inline constexpr int kMaxSensors = 64;
/// In seconds. A point's time that is further from its scan's stamp fails the frame.
inline constexpr double kMaxPointTime = 0.5;

/// The moment at which a point's time is 0.
enum class TimeOrigin {
  kAuto,        ///< Whichever of the next two puts the points near the scan's stamp.
  kStamp,       ///< The scan's stamp.
  kClock,       ///< That of the stamps' clock, such as 1970.
  kFirstPoint,  ///< Any moment: the scan's earliest point was taken at its stamp.
  kLastPoint,   ///< Any moment: its latest point was.
};

/// How a sensor's PointTimes are read.
struct PointTimeOptions {
  /// False for clouds that are corrected already, but still have their times.
  bool use = true;
  /// In seconds, above 0. Unset, it is told from the values.
  std::optional<double> unit;
  TimeOrigin origin = TimeOrigin::kAuto;
};

struct SensorConfig {
  /// Not empty, and without a dot.
  std::string name;
  /// With neither this nor Scan::rig_from_sensor, the scans are in the rig's frame.
  std::optional<Pose> model_from_sensor = std::nullopt;
  /// Applied before `preprocess.intensity_scale`: finite, and above 0.
  float intensity_scale = 1;
  /// Applied beside `preprocess.ego_box`. It cannot be `past_sweeps_only`.
  std::optional<EgoBox> ego_box = std::nullopt;
  /// In place of `input.point_times`.
  std::optional<PointTimeOptions> point_times = std::nullopt;
  /// A scan whose stamp is more seconds from the frame's is left out and counted as late: 0 to 1.
  double max_offset = 0.2;
  /// Where a bag or a ROS graph has its clouds. A Pipeline does not read it.
  std::string topic = {};
};

/// One sensor's part of a frame.
struct Scan {
  /// A name in the config's `sensors`. A config without those takes one scan with no name.
  std::string_view sensor;
  /// In the sensor's own frame.
  PointsView points;
  PointTimes times = {};
  /// Unset, it is the frame's.
  std::optional<std::int64_t> stamp_ns = std::nullopt;
  /// The mount, as from TF. It takes the place of the config's.
  std::optional<Pose> rig_from_sensor = std::nullopt;
};

/// The scans are merged as the rig would have seen them at the frame's stamp, which by default is
/// the latest of theirs. `world_from_sensor` is the rig's pose at that moment.
struct RigFrame : FrameContext {
  /// In any order, with at most one for each sensor. They are merged in the config's order.
  std::vector<Scan> scans = {};
  /// As Frame::twist, of the rig's frame.
  std::optional<Twist> twist = std::nullopt;
};

/// The constant twist that takes a frame from one pose to another in `seconds`, which is not 0.
SIGHTLINE_API Result<Twist> twist_between(const Pose& world_from_earlier,
                                          const Pose& world_from_later, double seconds);

}  // namespace sightline
