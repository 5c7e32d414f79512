// Poses as matrices, in float64.
#pragma once

#include "kernels/common/rigid_transform.hpp"
#include "sightline/points.hpp"

namespace sightline {

RigidTransform to_transform(const Pose& pose);

/// Takes a past scan's points into the model's frame of the current one.
RigidTransform model_from_past(const Pose& model_from_sensor, const Pose& world_from_sensor,
                               const Pose& world_from_past);

/// Gives a_from_b, of two valid poses in one frame.
Pose relative_pose(const Pose& world_from_a, const Pose& world_from_b);
/// As twist_between, of arguments that are valid.
Twist screw_between(const Pose& world_from_earlier, const Pose& world_from_later, double seconds);

}  // namespace sightline
