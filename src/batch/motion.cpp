#include "batch/motion.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "core/pose_rule.hpp"
#include "core/stamps.hpp"
#include "core/twist_rule.hpp"
#include "kernels/common/point_screen.hpp"

namespace sightline::io::batch {
namespace {

std::optional<Twist> twist_of_rows(const FramePose& earlier, const FramePose& later) {
  const double seconds = seconds_between(earlier.stamp_ns.value_or(0), later.stamp_ns.value_or(0));
  if (earlier.sequence != later.sequence || seconds > kLongestPoseGap) return std::nullopt;
  const Result<Twist> twist =
      twist_between(earlier.world_from_sensor, later.world_from_sensor, seconds);
  return twist.ok() ? std::optional(*twist) : std::nullopt;
}

/// Some drivers stamp the end of a scan. Its middle point tells, by a time below 0 or below the
/// stamp.
bool precedes_stamp(const PointsView& points, const PointTimes& times, std::int64_t stamp_ns) {
  if (times.data == nullptr || points.count == 0) return false;
  const PointsView column{times.data, points.count, times.step, {{{0, times.type}}}, 1, {}};
  const auto time = point_value<double>(column, points.count / 2, 0);
  const auto is_just_before = [&](double unit) {
    const double ahead = static_cast<double>(stamp_ns) / 1e9 - time * unit;
    return times.likely_absolute && ahead > 0 && ahead < kMaxPointTime;
  };
  return time < 0 || is_just_before(1) || is_just_before(1e-9);
}

}  // namespace

void add_motions(const PoseTable& poses, std::vector<Job>& jobs) {
  const auto is_scan = [](const Job& job) {
    return job.holds(FileKind::kCloud) && job.pose && job.pose->stamp_ns && job.pose->has_pose;
  };
  if (std::none_of(jobs.begin(), jobs.end(), is_scan)) return;
  std::vector<const FramePose*> rows;
  for (const FramePose& row : poses.rows()) rows.push_back(&row);
  std::stable_sort(rows.begin(), rows.end(), [](const FramePose* a, const FramePose* b) {
    return std::tie(a->sequence, a->stamp_ns) < std::tie(b->sequence, b->stamp_ns);
  });
  std::multimap<std::optional<std::int64_t>, std::size_t> places;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    places.emplace(rows[place]->stamp_ns, place);
  }
  for (Job& job : jobs) {
    if (!is_scan(job) || !job.pose) continue;
    for (auto [found, end] = places.equal_range(job.pose->stamp_ns); found != end; ++found) {
      const std::size_t at = found->second;
      if (!is_same_pose(rows[at]->world_from_sensor, job.pose->world_from_sensor)) continue;
      if (at > 0) job.motion.before = twist_of_rows(*rows[at - 1], *rows[at]);
      if (at + 1 < rows.size()) job.motion.after = twist_of_rows(*rows[at], *rows[at + 1]);
      if (rows[at]->sequence == job.pose->sequence) break;
    }
  }
}

void apply_motion(const Motion& motion, Frame& frame, std::vector<Scan>& scans) {
  const auto looks_back = [&](const Scan& scan) {
    return precedes_stamp(scan.points, scan.times, scan.stamp_ns.value_or(0));
  };
  const bool is_before = scans.empty() ? looks_back({{}, frame.points, frame.times, frame.stamp_ns})
                                       : std::all_of(scans.begin(), scans.end(), looks_back);
  Twist twist;
  for (const auto& known :
       {is_before ? motion.before : motion.after, is_before ? motion.after : motion.before}) {
    if (!known || !is_plausible(*known)) continue;
    twist = *known;
    break;
  }
  frame.twist = twist;
  if (twist.linear != Twist().linear || twist.angular != Twist().angular) return;
  frame.times = {};
  for (Scan& scan : scans) scan.times = {};
}

}  // namespace sightline::io::batch
