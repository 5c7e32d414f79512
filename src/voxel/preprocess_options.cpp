#include <fmt/core.h>

#include <cmath>

#include "core/errors.hpp"
#include "core/pose_rule.hpp"
#include "sightline/preprocess.hpp"
#include "voxel/pose_transform.hpp"

namespace sightline {
namespace {

Status check_ego_box(const EgoBox& box) {
  const std::array<float, 6>& range = box.range;
  const bool has_volume = range[0] < range[3] && range[1] < range[4] && range[2] < range[5];
  if (!has_volume) {
    return bad_setting("ego_box.range", bracketed(range),
                       "the least x, y and z, then greater ones");
  }
  return {};
}

Status check_sweeps(const PreprocessOptions& options) {
  if (options.past_sweeps < 0 || options.past_sweeps > kMaxPastSweeps) {
    return bad_setting("past_sweeps", options.past_sweeps, "0 to {}", kMaxPastSweeps);
  }
  if (std::isnan(options.max_sweep_age) || options.max_sweep_age <= 0) {
    return bad_setting("max_sweep_age", options.max_sweep_age, "seconds above 0");
  }
  if (options.past_sweeps > 0 && options.time_lag == TimeLag::kInput) {
    return bad_setting("time_lag", "'input'", "that only with no past_sweeps");
  }
  return {};
}

Status check_scan_options(const PreprocessOptions& options) {
  if (!std::isfinite(options.intensity_scale) || options.intensity_scale <= 0) {
    return bad_setting("intensity_scale", options.intensity_scale, "a finite number above 0");
  }
  if (const auto& range = options.intensity_range;
      range && !(std::isfinite((*range)[1] - (*range)[0]) && (*range)[0] < (*range)[1])) {
    return bad_setting("intensity_range", fmt::format("[{}, {}]", (*range)[0], (*range)[1]),
                       "a finite least intensity, then a greater one");
  }
  if (options.ground_z && !std::isfinite(*options.ground_z)) {
    return bad_setting("ground_z", *options.ground_z, "a finite height in metres");
  }
  if (options.ego_box) SIGHTLINE_TRY(check_ego_box(*options.ego_box));
  return check_sweeps(options);
}

}  // namespace

Status validate(const PreprocessOptions& options) {
  return catch_out_of_memory([&]() -> Status {
    SIGHTLINE_TRY(check_pose("preprocess", "model_from_sensor", options.model_from_sensor));
    return prefixed("preprocess", check_scan_options(options));
  });
}

}  // namespace sightline
