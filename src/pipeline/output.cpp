#include "sightline/output.hpp"

#include <algorithm>
#include <cmath>

#include "core/box_motion.hpp"
#include "core/enum_names.hpp"
#include "core/errors.hpp"
#include "core/pose_rule.hpp"
#include "sightline/config.hpp"
#include "sightline/origin.hpp"

namespace sightline {
namespace {

constexpr std::string_view kOutputFrames[] = {"model", "sensor", "world"};

/// For boxes around `middle`. It follows from the pose alone, which takes no memory.
Origin origin_near(const BoxMotion::Vector& middle) {
  constexpr double kFarthestBox = 2000;
  const auto is_far = [](double at) { return is_coarse(std::abs(at) + kFarthestBox); };
  if (std::none_of(middle.begin(), middle.end(), is_far)) return {};
  return {std::round(middle[0]), std::round(middle[1]), std::round(middle[2])};
}

Status move_table(const PipelineConfig& config, Candidates& table) {
  constexpr std::string_view kOutput = "output";
  const Pose& mount = config.preprocess.model_from_sensor;
  SIGHTLINE_TRY(check_pose(kOutput, "preprocess.model_from_sensor", mount));
  BoxMotion motion = BoxMotion::of(mount).inverse();
  if (config.output.frame == OutputFrame::kWorld) {
    const std::optional<Pose>& pose = table.frame.world_from_sensor;
    if (!pose) {
      return invalid_argument(
          "{}: the frame has no pose, expected world_from_sensor, since output.frame is 'world'",
          kOutput);
    }
    SIGHTLINE_TRY(check_pose(kOutput, "world_from_sensor", *pose));
    motion = BoxMotion::of(*pose) * motion;
  }
  if (motion.is_identity()) return {};
  SIGHTLINE_TRY(check_axis_extras(kOutput, table));
  make_axis_extras_real(table.extras);
  const Origin origin = origin_near(motion.moved(table.frame.origin));
  move_rows(between_origins(origin, motion, table.frame.origin), 0, table.size(), table);
  table.frame.origin = origin;
  return {};
}

}  // namespace

std::string_view to_string(OutputFrame frame) { return enum_name(frame, kOutputFrames); }

Result<OutputFrame> parse_output_frame(std::string_view name) {
  return parse_enum<OutputFrame>("frame", name, kOutputFrames);
}

Status move_to_output(const PipelineConfig& config, Candidates& table) {
  if (config.output.frame == OutputFrame::kModel) return {};
  return catch_out_of_memory([&] { return move_table(config, table); });
}

}  // namespace sightline
