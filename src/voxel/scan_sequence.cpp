#include "voxel/scan_sequence.hpp"

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "backends/context_access.hpp"
#include "core/point_access.hpp"
#include "core/pose_rule.hpp"
#include "core/stamps.hpp"
#include "voxel/pose_transform.hpp"
#include "voxel/staging.hpp"

namespace sightline {
namespace {

constexpr std::string_view kPreprocessOperation = "preprocess";

/// Where the model's origin lies in the scan's frame, if that is so far out that float32 is coarse
/// there. Points are then taken from this anchor before they are rounded.
std::optional<std::array<double, 3>> anchor_of(const Pose& model_from_sensor) {
  constexpr double kFar = 8000;
  const auto& [x, y, z] = model_from_sensor.translation;
  if (std::hypot(x, y, z) < kFar) return std::nullopt;
  const RigidTransform transform = to_transform(model_from_sensor);
  std::array<double, 3> anchor{};
  for (int axis = 0; axis < 3; ++axis) {
    for (const auto& row : transform.rows) anchor[axis] -= row[axis] * row[3];
  }
  return anchor;
}

/// The same motion, for points that are counted from `anchor`.
Pose from_anchor(Pose pose, const std::optional<std::array<double, 3>>& anchor) {
  if (!anchor) return pose;
  const RigidTransform transform = to_transform(pose);
  for (int axis = 0; axis < 3; ++axis) {
    for (int other = 0; other < 3; ++other) {
      pose.translation[axis] += transform.rows[axis][other] * (*anchor)[other];
    }
  }
  return pose;
}

}  // namespace

ScanRule scan_rule_of(const PreprocessOptions& options) {
  ScanRule rule;
  rule.anchor = anchor_of(options.model_from_sensor);
  rule.model_from_sensor = to_transform(from_anchor(options.model_from_sensor, rule.anchor));
  rule.intensity_scale = options.intensity_scale;
  rule.keeps_time_lag = options.time_lag == TimeLag::kInput;
  if (!options.ego_box) return rule;
  rule.ego_is_in_model_frame = options.ego_box->frame != CoordinateFrame::kSensor;
  rule.cuts_ego = !options.ego_box->past_sweeps_only;
  std::array<float, 6>& range = rule.ego_range.emplace(options.ego_box->range);
  if (!rule.anchor || rule.ego_is_in_model_frame) return rule;
  for (int end = 0; end < 6; ++end) {
    range[end] = static_cast<float>(range[end] - (*rule.anchor)[end % 3]);
  }
  return rule;
}

Status check_scan(std::string_view operation, const PreprocessOptions& options,
                  const PointsView& points, Device device) {
  SIGHTLINE_TRY(check_points(operation, points, device));
  if (options.time_lag != TimeLag::kInput || points.count == 0 ||
      points.field_count > kTimeLagField) {
    return {};
  }
  return invalid_argument("{}: points have {} fields, expected a fifth, since time_lag is 'input'",
                          operation, points.field_count);
}

ScanSequence::ScanSequence(const PreprocessOptions& options, Context context)
    : options_(options),
      context_(std::move(context)),
      rule_(scan_rule_of(options)),
      mount_(from_anchor(options.model_from_sensor, rule_.anchor)),
      capacity_(kPreprocessOperation, "points", kMaxPoints / (options.past_sweeps + 1)),
      history_(options.past_sweeps) {
  plan_.sweeps.reserve(options.past_sweeps);
}

bool ScanSequence::passes_through(const PreprocessOptions& options) {
  return passes_through(options, scan_rule_of(options));
}

bool ScanSequence::passes_through(const PreprocessOptions& options, const ScanRule& rule) {
  return !rule.anchor && !rule.moves() && options.intensity_scale == 1 && !rule.cuts_ego &&
         options.past_sweeps == 0 && options.time_lag != TimeLag::kStamps;
}

Status ScanSequence::reserve(std::int64_t points, Growth growth) {
  return capacity_.reserve(points, growth, [&](std::int64_t room) { return allocate(room); });
}

void ScanSequence::reset() {
  undo_last_run();
  history_.clear();
}

Status ScanSequence::start(const Frame& frame, std::int64_t points) {
  if (std::exchange(has_uncommitted_scan_, false)) history_.commit();
  SIGHTLINE_TRY(check(frame));
  if (passes_through()) return {};
  SIGHTLINE_TRY(capacity_.admit(points, [&](std::int64_t room) { return allocate(room); }));

  joins_history_ = start_sweep(frame);
  std::vector<MergedSweep>& sweeps = plan_.sweeps;
  sweeps.clear();
  if (joins_history_) list_past_sweeps();
  past_sweeps_ = static_cast<int>(sweeps.size());
  if (!sweeps.empty() && options_.fill_sweeps == SweepFill::kRepeatOldest) {
    sweeps.resize(options_.past_sweeps, sweeps.back());
  }
  const bool repeats = sweeps.empty() && options_.fill_sweeps != SweepFill::kNone;
  plan_.repeats = repeats ? options_.past_sweeps : 0;
  plan_.own_slot = joins_history_ || plan_.repeats > 0 ? history_.spare().slot : -1;
  return {};
}

void ScanSequence::finish(std::int64_t points, const ScanCounts& counts, PreprocessedCloud& cloud) {
  history_.spare().count = counts.remembered;
  has_uncommitted_scan_ = joins_history_;
  cloud.past_sweeps = past_sweeps_;
  cloud.non_finite_points = points - counts.finite;
  cloud.ego_points = counts.finite - counts.written;
}

Status ScanSequence::check(const Frame& frame) const {
  SIGHTLINE_TRY(check_scan(kPreprocessOperation, options_, frame.points, voxel_device(context_)));
  if (options_.past_sweeps == 0 || !frame.world_from_sensor) return {};
  return check_pose("preprocess", "world_from_sensor", *frame.world_from_sensor);
}

/// Readies the spare sweep, and says whether the frame has a place in the history.
bool ScanSequence::start_sweep(const Frame& frame) {
  if (options_.past_sweeps == 0) return false;
  if (!frame.stamp_ns || !frame.world_from_sensor) {
    if (std::exchange(warned_of_no_pose_, true)) return false;
    logger_of(context_).warn("{}: past_sweeps is {} but a frame has no {}, so it is used alone",
                             kPreprocessOperation, options_.past_sweeps,
                             frame.world_from_sensor ? "stamp" : "pose");
    return false;
  }
  if (history_.goes_backwards(*frame.stamp_ns) && !std::exchange(warned_of_order_, true)) {
    logger_of(context_).warn("{}: stamp_ns went back from {} to {}, so a new sequence starts",
                             kPreprocessOperation, history_.begin()->stamp_ns, *frame.stamp_ns);
  }
  Sweep& sweep = history_.spare();
  sweep.stamp_ns = *frame.stamp_ns;
  sweep.world_from_sensor = from_anchor(*frame.world_from_sensor, rule_.anchor);
  return true;
}

void ScanSequence::list_past_sweeps() {
  const Sweep& current = history_.spare();
  const auto most = static_cast<std::size_t>(options_.past_sweeps);
  for (Sweep* past = history_.past_of(current.stamp_ns);
       past != history_.end() && plan_.sweeps.size() < most; ++past) {
    const double age = seconds_between(past->stamp_ns, current.stamp_ns);
    if (age > options_.max_sweep_age) break;
    plan_.sweeps.push_back(
        {past->count, past->slot, static_cast<float>(age),
         model_from_past(mount_, current.world_from_sensor, past->world_from_sensor)});
  }
}

}  // namespace sightline
