// InputConfig::crop_to_camera.
#pragma once

#include <filesystem>
#include <vector>

#include "batch/plan.hpp"

namespace sightline::io::batch {

/// Leaves the frame only the points that the camera of `source` sees, with their times, if the plan
/// crops to it. They then lie in `storage`.
Status crop_to_camera(const Plan& plan, const std::filesystem::path& source, Frame& frame,
                      std::vector<char>& storage);

}  // namespace sightline::io::batch
