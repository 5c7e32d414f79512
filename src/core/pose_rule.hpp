#pragma once

#include <string_view>

#include "sightline/points.hpp"
#include "sightline/status.hpp"

namespace sightline {

/// Fails unless the pose is finite and its quaternion is near unit length. Messages call it `name`.
Status check_pose(std::string_view operation, std::string_view name, const Pose& pose);

}  // namespace sightline
