#include <fmt/format.h>

#include <cmath>

#include "core/errors.hpp"
#include "core/pose_rule.hpp"
#include "sightline/preprocess.hpp"
#include "voxel/rigid_transform.hpp"

namespace sightline {
namespace {

Status check_ego_box(const EgoBox& box) {
  const std::array<float, 6>& range = box.range;
  const bool has_volume = range[0] < range[3] && range[1] < range[4] && range[2] < range[5];
  if (!has_volume) {
    return invalid_argument(
        "preprocess: ego_box.range is [{}], expected the least x, y and z, then greater ones",
        fmt::join(range, ", "));
  }
  return {};
}

Status check_sweeps(const PreprocessOptions& options) {
  if (options.past_sweeps < 0 || options.past_sweeps > kMaxPastSweeps) {
    return invalid_argument("preprocess: past_sweeps is {}, expected 0 to {}", options.past_sweeps,
                            kMaxPastSweeps);
  }
  if (std::isnan(options.max_sweep_age) || options.max_sweep_age <= 0) {
    return invalid_argument("preprocess: max_sweep_age is {}, expected seconds above 0",
                            options.max_sweep_age);
  }
  if (options.past_sweeps > 0 && options.time_lag == TimeLag::kInput) {
    return invalid_argument(
        "preprocess: time_lag is 'input', expected that only with no past_sweeps");
  }
  return {};
}

}  // namespace

Status validate(const PreprocessOptions& options) {
  return catch_out_of_memory([&]() -> Status {
    SIGHTLINE_TRY(check_pose("preprocess", "model_from_sensor", options.model_from_sensor));
    if (!std::isfinite(options.intensity_scale) || options.intensity_scale <= 0) {
      return invalid_argument("preprocess: intensity_scale is {}, expected a finite number above 0",
                              options.intensity_scale);
    }
    if (options.ego_box) SIGHTLINE_TRY(check_ego_box(*options.ego_box));
    return check_sweeps(options);
  });
}

}  // namespace sightline
