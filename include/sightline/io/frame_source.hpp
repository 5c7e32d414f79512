// Recordings that the library cannot read itself, such as ROS bags, as frames for batch.hpp.
//
// Units and axes are those of points.hpp. One thread at a time uses a source, and several sources
// may be open on several threads.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sightline/boxes.hpp"
#include "sightline/config.hpp"
#include "sightline/export.hpp"
#include "sightline/points.hpp"
#include "sightline/sensors.hpp"
#include "sightline/status.hpp"

namespace sightline::io {

struct BagOptions {
  /// The clouds' topics, each as TOPIC or SENSOR=TOPIC. They replace those of the config's
  /// `sensors`. If it has none, several topics make a sensor each. With no topic at all, a bag must
  /// leave no doubt.
  std::vector<std::string> topics;
  /// The TF frame that stands still. If it is empty, the source chooses.
  std::string world_frame;
  /// "mcap" or "sqlite3" to also write a ROS 2 bag of the clouds and their boxes.
  std::string written_storage;
  /// The TF frame that the sensors are mounted in. If it is empty, the source chooses.
  std::string rig_frame = {};
  /// The stamps of a frame's scans differ by less than this many seconds: up to 1, and 0 for the
  /// source's default.
  double match_within = 0;

  /// Empty unless there is exactly one.
  std::string lone_topic() const { return topics.size() == 1 ? topics.front() : ""; }
};

/// The overrides that give a config's `sensors` the topics in `options`, or that make the sensors
/// which those imply.
SIGHTLINE_API Result<std::vector<std::string>> topic_overrides(const PipelineConfig& config,
                                                               const BagOptions& options);

struct SourceSensor {
  /// Empty for the lone sensor of a config without `sensors`, whose clouds stay in their own frame.
  std::string name;
  /// If it is empty, the source chooses.
  std::string topic;
  /// The config's mount. Without one, the source gives its own with each scan.
  std::optional<Pose> rig_from_sensor;
  bool uses_times = true;
};

struct SourceRequest {
  std::filesystem::path input;
  BagOptions options;
  /// At least one. Their topics count, and not those of the options.
  std::vector<SourceSensor> sensors;
  /// If frames need a pose, as they do for past sweeps: the override that would do without.
  std::string without_poses;
  /// Whether frames should have a pose if the recording has any, as they should for a tracker.
  bool uses_poses = false;
  /// With `options.written_storage`: the folder to make for the written bag, the labels' names,
  /// and the pose that takes boxes into their cloud's frame.
  std::filesystem::path written_bag;
  std::vector<std::string> classes;
  Pose sensor_from_model;
};

/// How the vehicle moved just before a frame's stamp, and just after it.
struct Motion {
  std::optional<Twist> before;
  std::optional<Twist> after;
};

/// Its points lie on the host, and stay valid until the source's next frame.
struct SourceFrame : Frame {
  /// A failure is this frame's alone. What is known of the frame is set all the same.
  Status status;
  /// The coordinate frame of the sensor or rig. Past sweeps and tracks are forgotten when it
  /// changes.
  std::string frame_id;
  /// When it was recorded.
  std::int64_t log_time_ns = 0;
  /// For sensors that have names, in place of the points.
  std::vector<Scan> scans;
  /// The coordinate frame that the pose leads to.
  std::string world_frame_id;
  /// In place of the twist. If the points need it and it is not known, `no_motion` says why.
  Motion motion;
  std::string no_motion;
};

/// A scan that is in no frame: a late one, a damaged one, or a faster sensor's spare.
struct UnusedScan {
  std::string sensor;
  /// Of a damaged one, when it was recorded.
  std::int64_t stamp_ns = 0;
  bool is_late = false;
  Status damage;
};

/// A failure of any call ends the input, and its message need not name it.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  /// How many frames it expects to give.
  virtual std::int64_t size() const = 0;
  /// Empty after the last frame, when the written bag must be complete.
  virtual Result<std::optional<SourceFrame>> next() = 0;
  /// Those that have turned up since the last call. It is called after each next().
  virtual Result<std::vector<UnusedScan>> take_unused() { return std::vector<UnusedScan>(); }
  /// Adds the last frame and its boxes to the written bag. If the frame has scans, `merged` holds
  /// them in the rig's frame, as records that start with float32 x, y, z and intensity.
  virtual Status write(const Candidates& boxes, const PointsView& merged) = 0;
};

using SourceOpener = std::function<Result<std::unique_ptr<FrameSource>>(const SourceRequest&)>;

}  // namespace sightline::io
