// Makes one scan of a frame's: each screened, placed by its mount and brought to the frame's stamp.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/capacity.hpp"
#include "core/scratch.hpp"
#include "kernels/cpu/point_kernels.hpp"
#include "sightline/detections.hpp"
#include "sightline/sensors.hpp"
#include "voxel/ego_motion.hpp"
#include "voxel/point_screener.hpp"
#include "voxel/point_times.hpp"
#include "voxel/staging.hpp"

namespace sightline {

/// The frame's stamp, pose and twist, without points.
Frame frame_of_rig(const RigFrame& rig);

/// It works on the host, whatever the context. A frame is start(), one of the two ways of writing,
/// and check(). Any call but write() may throw std::bad_alloc.
class ScanMerger {
 public:
  struct Sensor {
    SensorConfig config;
    /// For messages.
    std::string operation;
    std::string times_key;
    PointTimeOptions time_options;
    /// The config's mount.
    Pose rig_from_sensor;
    PointScreener screener;
    CloudFetcher point_fetcher = {};
    CloudFetcher time_fetcher = {};

    /// The rest is about the present frame, and holds only if the sensor takes part in it.
    bool takes_part = false;
    /// On the host once it is planned, with its mount and any stamp filled in.
    Scan scan = {};
    MountRule rule = {};
    MountTally tally = {};
    ScanCounts counts = {};

    std::int64_t returns() const { return counts.finite + tally.ego; }
    TimedScan timed() const {
      return {scan.points, scan.times, scan.stamp_ns, time_options, times_key};
    }
  };

  /// All is valid. With no sensors, there is one that has no name. `screener` is that of a scan
  /// that is not merged.
  ScanMerger(const std::vector<SensorConfig>& sensors, const PointTimeOptions& time_options,
             const PreprocessOptions& preprocess, const PointScreener& screener, Context context);

  /// For all of a frame's points. `writes_alone` says which way they will be written.
  Status reserve(std::int64_t points, Growth growth, bool writes_alone);

  /// Checks and plans a frame of `scans`, or with null that of the frame's own points.
  Status start(const Frame& frame, const std::vector<Scan>* scans);
  void undo_start() { motion_.undo_advance(); }
  void reset() { motion_.reset(); }

  /// If not, there is one scan with nothing to be done to it here, whose points are lone_points().
  bool merges() const { return merges_; }
  const PointsView& lone_points() const { return sensors_.front().scan.points; }
  std::int64_t points() const { return points_; }

  /// As cpu::write_scan, for the merged scan. The sensors' own ego boxes count as the rule's.
  ScanCounts write(const ScanRule& rule, float* records, const cpu::SweepColumns* memory,
                   std::uint8_t* kept);
  /// Writes the merged scan as it is before preprocessing, into `memory` if that is not null.
  Status write_alone(FrameMemory* memory, PreprocessedCloud& cloud, std::uint8_t* kept = nullptr);

  /// Fails for what writing has shown of the times and intensities.
  Status check() const;
  /// Fails if a sensor's intensities are too faint for the config's range.
  Status check_not_faint() const;
  /// Sets the counts of scans and of points with no return.
  void count_drops(DropCounts& dropped) const;

  const std::vector<Sensor>& sensors() const { return sensors_; }
  /// Whether the frame has a scan of the sensor with this index, late or not.
  bool has_scan(std::size_t sensor) const { return ((given_ >> sensor) & 1U) != 0; }
  const std::optional<Twist>& twist() const { return twist_; }

 private:
  Status assign(const Frame& frame, const std::vector<Scan>* scans);
  Status assign(const Scan& scan, const Frame& frame);
  Status refuse_name(std::string_view name) const;
  bool needs_motion(const Sensor& sensor, const Frame& frame) const;
  Status find_twist(const Frame& frame);
  Status plan(Sensor& sensor, const Frame& frame) const;
  Status plan_motion(Sensor& sensor, const Frame& frame) const;
  bool is_rig() const { return !sensors_.front().config.name.empty(); }

  PreprocessOptions preprocess_;
  ScanRule preprocess_rule_;
  Context context_;
  std::vector<Sensor> sensors_;
  EgoMotion motion_;
  Capacity capacity_;
  Scratch<float> records_;

  bool merges_ = false;
  std::int64_t points_ = 0;
  /// The sensors that have a scan in the frame, late or not.
  std::uint64_t given_ = 0;
  std::optional<Twist> twist_;
};

}  // namespace sightline
