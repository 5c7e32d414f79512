// The forms of a pose, wherever a config has one.
#pragma once

#include "sightline/frame_context.hpp"
#include "yaml/reader.hpp"

namespace sightline::yaml {

/// A matrix, or the keys `translation` and one of `rotation_wxyz`, `rpy` and `rpy_degrees`, or the
/// key `matrix`.
void read_pose(Value& value, Pose& pose);

}  // namespace sightline::yaml
