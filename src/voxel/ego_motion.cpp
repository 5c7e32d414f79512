#include "voxel/ego_motion.hpp"

#include <Eigen/Geometry>
#include <cmath>

#include "core/errors.hpp"
#include "core/pose_rule.hpp"
#include "core/stamps.hpp"
#include "core/twist_rule.hpp"
#include "voxel/pose_transform.hpp"

namespace sightline {

Result<Twist> twist_between(const Pose& world_from_earlier, const Pose& world_from_later,
                            double seconds) {
  return catch_out_of_memory([&]() -> Result<Twist> {
    SIGHTLINE_TRY(check_pose("twist_between", "world_from_earlier", world_from_earlier));
    SIGHTLINE_TRY(check_pose("twist_between", "world_from_later", world_from_later));
    if (!std::isfinite(seconds) || seconds == 0) {
      return invalid_argument("twist_between: seconds is {}, expected a finite number but 0",
                              seconds);
    }
    return screw_between(world_from_earlier, world_from_later, seconds);
  });
}

double turn_rate(const Twist& twist) { return Eigen::Vector3d(twist.angular.data()).norm(); }

void EgoMotion::advance(const FrameContext& frame) {
  before_advance_ = known_;
  if (!frame.stamp_ns || !frame.world_from_sensor) return;
  const std::int64_t stamp_ns = *frame.stamp_ns;
  if (known_.last && stamp_ns != known_.last->stamp_ns) {
    known_.earlier = stamp_ns > known_.last->stamp_ns ? known_.last : std::nullopt;
  }
  known_.last = Fix{stamp_ns, *frame.world_from_sensor};
}

std::optional<Twist> EgoMotion::twist() const {
  const auto& [last, earlier] = known_;
  if (!last || !earlier || !check_pose({}, {}, earlier->pose).ok()) return std::nullopt;
  const double seconds = seconds_between(earlier->stamp_ns, last->stamp_ns);
  const Twist twist = screw_between(earlier->pose, last->pose, seconds);
  return seconds <= kLongestPoseGap && is_plausible(twist) ? std::optional(twist) : std::nullopt;
}

}  // namespace sightline
