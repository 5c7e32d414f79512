// What has been done, in a form that adds up over threads and processes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "batch/durations.hpp"
#include "sightline/detections.hpp"

namespace sightline::io::batch {

/// What became of one sensor's scans in bags.
struct SensorCounts {
  std::string name;
  std::int64_t matched = 0;
  /// Frames for which it gave no scan, in time or late.
  std::int64_t missing = 0;
  std::int64_t late = 0;
  /// Left over, since it is faster than another sensor.
  std::int64_t spare = 0;
};

struct Tally {
  std::int64_t frames = 0;
  std::int64_t points = 0;
  /// Those of them that InputConfig::crop_to_camera took away.
  std::int64_t unseen_points = 0;
  std::int64_t candidates = 0;
  std::int64_t kept = 0;
  /// Frames that an earlier run had finished, in bags that it had not.
  std::int64_t skipped_frames = 0;
  DropCounts dropped;
  /// In the config's order.
  std::vector<SensorCounts> sensors;
  /// In the order in which they run.
  std::vector<std::pair<std::string, Durations>> stages;
  /// For people, by the job's place in the plan.
  std::multimap<std::size_t, std::string> failed;

  void add_frame(const Detections& detections, std::int64_t frame_points,
                 const std::vector<StageTime>& times);
  /// Also adds to `dropped`.
  void add_sensor(const SensorCounts& counts);
  /// Adds another's text(), and skips any other lines.
  void add(std::string_view text);
  std::string text() const;
};

}  // namespace sightline::io::batch
