#include "voxel/scan_merger.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/point_access.hpp"
#include "core/pose_rule.hpp"
#include "core/settings.hpp"
#include "core/stamps.hpp"
#include "core/text.hpp"
#include "voxel/pose_transform.hpp"
#include "voxel/scan_sequence.hpp"
#include "voxel/sensor_options.hpp"

namespace sightline {
namespace {

static_assert(kMaxSensors <= 64, "a sensor is a bit of ScanMerger::given_");

ScrewMotion screw_of(const Twist& twist) {
  const auto narrowed = [](const std::array<double, 3>& values) {
    return ScrewMotion::Vector{widen(values[0]), widen(values[1]), widen(values[2])};
  };
  return {narrowed(twist.linear), narrowed(twist.angular)};
}

Status check_twist(const Twist& twist) {
  constexpr double kAbsurd = 1e4;
  const auto is_sane = [](double value) { return std::abs(value) < kAbsurd; };
  if (std::all_of(twist.linear.begin(), twist.linear.end(), is_sane) &&
      std::all_of(twist.angular.begin(), twist.angular.end(), is_sane)) {
    return {};
  }
  return invalid_argument(
      "pipeline: the twist is {} and {}, expected metres and radians a second, below {}",
      bracketed(twist.linear), bracketed(twist.angular), kAbsurd);
}

Status check_time_layout(const PointTimes& times, Device device) {
  const auto bytes = static_cast<std::int64_t>(size_of(times.type));
  if (times.step < bytes) {
    return invalid_argument("the points' times are {} bytes apart, expected at least {} for {}",
                            times.step, bytes, to_string(times.type));
  }
  return check_reachable("the points' times", " are", times.device, device);
}

/// Seconds from the frame's stamp to the scan's.
double offset_of(const Scan& scan, const Frame& frame) {
  return scan.stamp_ns && frame.stamp_ns ? seconds_between(*frame.stamp_ns, *scan.stamp_ns) : 0;
}

}  // namespace

Frame frame_of_rig(const RigFrame& rig) {
  Frame frame({}, {rig.stamp_ns, rig.world_from_sensor});
  frame.twist = rig.twist;
  if (rig.stamp_ns) return frame;
  for (const Scan& scan : rig.scans) frame.stamp_ns = std::max(frame.stamp_ns, scan.stamp_ns);
  return frame;
}

ScanMerger::ScanMerger(const std::vector<SensorConfig>& sensors,
                       const PointTimeOptions& time_options, const PreprocessOptions& preprocess,
                       const PointScreener& screener, Context context)
    : preprocess_(preprocess),
      preprocess_rule_(scan_rule_of(preprocess)),
      context_(std::move(context)),
      capacity_("preprocess", "points", kMaxPoints) {
  for (const SensorConfig& sensor : sensors.empty() ? std::vector<SensorConfig>(1) : sensors) {
    const std::string key = subkey("sensors", sensor.name);
    const std::optional<Pose>& mount = sensor.model_from_sensor;
    sensors_.push_back({sensor, sensors.empty() ? "preprocess" : "sensor " + in_quotes(sensor.name),
                        subkey(sensors.empty() ? "input" : key, "point_times"),
                        sensor.point_times.value_or(time_options),
                        mount ? relative_pose(preprocess.model_from_sensor, *mount) : Pose(),
                        screener.of_sensor(sensor)});
  }
}

Status ScanMerger::reserve(std::int64_t points, Growth growth, bool writes_alone) {
  for (Sensor& sensor : sensors_) {
    sensor.point_fetcher.reserve(context_, points);
    sensor.time_fetcher.reserve(context_, points);
  }
  return capacity_.reserve(points, growth, [&](std::int64_t room) {
    if (writes_alone) records_.reserve(room * kRecordFields);
    return Status();
  });
}

Status ScanMerger::start(const Frame& frame, const std::vector<Scan>* scans) {
  motion_.advance(frame);
  merges_ = false;
  twist_.reset();
  SIGHTLINE_TRY(assign(frame, scans));
  const bool moves = std::any_of(sensors_.begin(), sensors_.end(),
                                 [&](const Sensor& sensor) { return needs_motion(sensor, frame); });
  merges_ = moves || is_rig() || sensors_.front().scan.rig_from_sensor;
  if (!merges_) return {};
  if (preprocess_rule_.anchor) {
    return invalid_argument(
        "preprocess: the scan has a mount, expected none, since preprocess.model_from_sensor is "
        "for map coordinates");
  }
  if (moves) SIGHTLINE_TRY(find_twist(frame));
  points_ = 0;
  for (Sensor& sensor : sensors_) {
    if (!sensor.takes_part) continue;
    SIGHTLINE_TRY(plan(sensor, frame));
    points_ += sensor.scan.points.count;
  }
  return {};
}

/// Gives each scan to its sensor.
Status ScanMerger::assign(const Frame& frame, const std::vector<Scan>* scans) {
  given_ = 0;
  for (Sensor& sensor : sensors_) sensor.takes_part = false;
  if (scans == nullptr) {
    if (sensors_.size() > 1) return refuse_name({});
    return assign({sensors_.front().config.name, frame.points, frame.times}, frame);
  }
  for (const Scan& scan : *scans) SIGHTLINE_TRY(assign(scan, frame));
  const auto takes_part = [](const Sensor& sensor) { return sensor.takes_part; };
  if (std::any_of(sensors_.begin(), sensors_.end(), takes_part)) return {};
  if (scans->empty()) return invalid_argument("pipeline: the frame has no scan, expected any");
  return invalid_argument(
      "pipeline: every scan is late, the first with a stamp {} s from the frame's, expected one "
      "within its sensor's max_offset",
      offset_of(scans->front(), frame));
}

Status ScanMerger::assign(const Scan& scan, const Frame& frame) {
  const auto sensor = std::find_if(sensors_.begin(), sensors_.end(), [&](const Sensor& each) {
    return each.config.name == scan.sensor;
  });
  if (sensor == sensors_.end()) return refuse_name(scan.sensor);
  const std::uint64_t bit = std::uint64_t{1} << (sensor - sensors_.begin());
  if ((std::exchange(given_, given_ | bit) & bit) != 0) {
    return invalid_argument("{}: the frame has two of its scans, expected at most one",
                            sensor->operation);
  }
  sensor->scan = scan;
  if (!scan.stamp_ns) sensor->scan.stamp_ns = frame.stamp_ns;
  // The times of a cloud that is merged already are its sweeps' ages.
  if (!sensor->time_options.use || preprocess_rule_.keeps_time_lag) sensor->scan.times = {};
  sensor->takes_part = std::abs(offset_of(scan, frame)) <= sensor->config.max_offset;
  return {};
}

Status ScanMerger::refuse_name(std::string_view name) const {
  constexpr std::size_t kLongestName = 100;
  const std::string shown = in_quotes(shortened(name, kLongestName));
  if (!is_rig()) {
    return invalid_argument(
        "pipeline: a scan is of the sensor {}, expected no name, since the config has no sensors",
        shown);
  }
  std::vector<std::string> names;
  names.reserve(sensors_.size());
  for (const Sensor& sensor : sensors_) names.push_back(sensor.config.name);
  if (name.empty()) {
    return invalid_argument(
        "pipeline: the cloud names no sensor, expected clouds by sensor, as run_clouds takes them: "
        "{}",
        join(names, ", "));
  }
  return invalid_argument("pipeline: a scan is of the sensor {}, expected one of {}", shown,
                          join(names, ", "));
}

/// A cloud in map coordinates has been registered, so its points need no correction.
bool ScanMerger::needs_motion(const Sensor& sensor, const Frame& frame) const {
  return sensor.takes_part &&
         (sensor.scan.times.data != nullptr || offset_of(sensor.scan, frame) != 0) &&
         (frame.twist || (frame.stamp_ns && frame.world_from_sensor)) && !preprocess_rule_.anchor;
}

Status ScanMerger::find_twist(const Frame& frame) {
  if (frame.twist) {
    twist_ = frame.twist;
    return check_twist(*frame.twist);
  }
  SIGHTLINE_TRY(
      check_pose("preprocess", "world_from_sensor", frame.world_from_sensor.value_or(Pose())));
  twist_ = motion_.twist();
  return {};
}

Status ScanMerger::plan(Sensor& sensor, const Frame& frame) const {
  Scan& scan = sensor.scan;
  SIGHTLINE_TRY(check_scan(sensor.operation, preprocess_, scan.points, voxel_device(context_)));
  scan.points = screened_fields(scan.points);
  SIGHTLINE_TRY(sensor.point_fetcher.fetch(context_, scan.points));
  PreprocessOptions own = own_options(sensor.config);
  own.model_from_sensor = scan.rig_from_sensor.value_or(sensor.rig_from_sensor);
  SIGHTLINE_TRY(check_pose(sensor.operation, "rig_from_sensor", own.model_from_sensor));
  scan.rig_from_sensor = own.model_from_sensor;

  MountRule& rule = sensor.rule = {};
  rule.screen = sensor.screener.screen_for(scan.points);
  rule.scan = scan_rule_of(own);
  rule.model_from_rig = preprocess_rule_.model_from_sensor;
  if (!needs_motion(sensor, frame) || rule.scan.anchor || scan.points.count == 0) return {};
  return prefixed(sensor.operation, plan_motion(sensor, frame));
}

/// Without a twist yet, the times are read all the same, so that a first frame fails for them too.
Status ScanMerger::plan_motion(Sensor& sensor, const Frame& frame) const {
  Scan& scan = sensor.scan;
  MountRule& rule = sensor.rule;
  double reach = 0;
  if (scan.times.data != nullptr) {
    SIGHTLINE_TRY(check_time_layout(scan.times, voxel_device(context_)));
    PointsView column = time_column(scan.times, scan.points.count);
    SIGHTLINE_TRY(sensor.time_fetcher.fetch(context_, column));
    scan.times.data = column.data;
    scan.times.device = {};
    SIGHTLINE_TRY(sensor.timed().find_scale(rule.time_scale, reach));
  }
  const Twist twist = twist_.value_or(Twist());
  const double offset = offset_of(scan, frame);
  if (const double turn = turn_rate(twist) * (std::abs(offset) + reach); turn > kMaxScrewTurn) {
    return invalid_argument(
        "at {:.3g} radians a second, the vehicle turns by {:.3g} radians between a point and the "
        "frame's stamp, expected at most {}",
        turn_rate(twist), turn, kMaxScrewTurn);
  }
  rule.motion = screw_of(twist);
  rule.offset = static_cast<float>(offset);
  rule.times = scan.times;
  rule.vehicle_range = preprocess_rule_.ego_range;
  rule.vehicle_is_in_model_frame = preprocess_rule_.ego_is_in_model_frame;
  return {};
}

ScanCounts ScanMerger::write(const ScanRule& rule, float* records, const cpu::SweepColumns* memory,
                             std::uint8_t* kept) {
  ScanCounts total;
  for (Sensor& sensor : sensors_) {
    if (!sensor.takes_part) continue;
    const cpu::SweepColumns rest =
        memory != nullptr ? cpu::columns_from(*memory, total.remembered) : cpu::SweepColumns();
    sensor.counts = cpu::write_mounted_scan(
        sensor.rule, rule, sensor.scan.points, records + total.written * kRecordFields,
        memory != nullptr ? &rest : nullptr, kept, sensor.tally);
    if (kept != nullptr) kept += sensor.scan.points.count;
    sensor.screener.take_tally(sensor.tally.screen);
    total.finite += sensor.returns();
    total.written += sensor.counts.written;
    total.remembered += sensor.counts.remembered;
  }
  return total;
}

Status ScanMerger::write_alone(FrameMemory* memory, PreprocessedCloud& cloud, std::uint8_t* kept) {
  SIGHTLINE_TRY(capacity_.admit(points_, [&](std::int64_t room) {
    records_.reserve(room * kRecordFields);
    return Status();
  }));
  float* records = records_.data();
  if (memory != nullptr) {
    records = static_cast<float*>(
        room_in(*memory, FrameMemory::Part::kPoints, {points_, kRecordFields}).data);
  }
  ScanRule as_it_is;
  as_it_is.keeps_time_lag = preprocess_rule_.keeps_time_lag;
  const ScanCounts counts = write(as_it_is, records, nullptr, kept);
  cloud = {PointsView::from_floats(records, counts.written, kRecordFields), 0,
           points_ - counts.finite, counts.finite - counts.written};
  return {};
}

Status ScanMerger::check() const {
  for (const Sensor& sensor : sensors_) {
    if (!sensor.takes_part) continue;
    if (sensor.tally.untimely > 0) return prefixed(sensor.operation, sensor.timed().refuse());
    SIGHTLINE_TRY(prefixed("pipeline", sensor.screener.check_not_far_off(sensor.returns())));
  }
  return {};
}

Status ScanMerger::check_not_faint() const {
  for (const Sensor& sensor : sensors_) {
    if (sensor.takes_part) SIGHTLINE_TRY(sensor.screener.check_not_faint(sensor.returns()));
  }
  return {};
}

void ScanMerger::count_drops(DropCounts& dropped) const {
  dropped.no_return_points = dropped.late_scans = dropped.missing_scans = 0;
  std::uint64_t given = given_;
  for (const Sensor& sensor : sensors_) {
    if (sensor.takes_part) {
      dropped.no_return_points += sensor.tally.screen.no_returns;
    } else {
      ++((given & 1U) != 0 ? dropped.late_scans : dropped.missing_scans);
    }
    given >>= 1U;
  }
}

}  // namespace sightline
