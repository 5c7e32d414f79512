#include "cli/run_plan.hpp"

#include <algorithm>

#include "cli/job_list.hpp"
#include "cli/shipped_configs.hpp"
#include "cli/sweeps.hpp"
#include "core/errors.hpp"
#include "sightline/io/nuscenes.hpp"
#include "sightline/resolved_config.hpp"

namespace sightline::cli {
namespace {

Status check_calibration(const RunPlan& plan, const std::filesystem::path& calibration) {
  if (std::error_code ignored; !std::filesystem::is_directory(calibration, ignored)) {
    return io::load_kitti_camera(calibration, {}).status();
  }
  for (const Job& job : plan.jobs) {
    if (!job.kind.ok() || job.holds(InputKind::kTensors)) continue;
    SIGHTLINE_TRY(
        io::find_kitti_calibration(calibration, job.source().filename().native()).status());
  }
  return {};
}

Status add_poses(RunPlan& plan, const std::filesystem::path& file) {
  Result<io::PoseTable> poses = io::read_poses(file);
  SIGHTLINE_TRY(poses.status());
  const std::vector<io::FramePose>& rows = poses->rows();
  const auto is_sample = [](const io::FramePose& row) { return !row.sample_token.empty(); };
  if (plan.arguments.format == ResultFormat::kNuScenes &&
      std::none_of(rows.begin(), rows.end(), is_sample)) {
    return invalid_argument("{}: no row has a sample_token, which --format nuscenes needs",
                            file.native());
  }
  plan.poses = *std::move(poses);
  for (Job& job : plan.jobs) {
    if (job.kind.ok() && !job.holds(InputKind::kTensors)) SIGHTLINE_TRY(find_pose(plan, job));
  }
  if (plan.config.preprocess.past_sweeps > 0) arrange_series(plan.jobs, file);
  return {};
}

/// Reading ahead makes the colours independent of which frames run first, or at all.
std::vector<std::string> class_names_of_tables(const std::vector<Job>& jobs) {
  constexpr std::size_t kMostRemembered = 256;
  std::vector<std::string> names;
  for (const Job& job : jobs) {
    if (!job.holds(InputKind::kBoxTable)) continue;
    const Result<io::BoxTable> table = io::read_box_table(job.input);
    if (!table.ok() || names.size() + table->class_names.size() > kMostRemembered) continue;
    for (const std::string& name : table->class_names) {
      if (std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
    }
  }
  return names;
}

}  // namespace

Result<RunPlan> plan_config(RunArguments arguments) {
  const Result<std::filesystem::path> file = find_config(arguments.config);
  SIGHTLINE_TRY(file.status());
  arguments.config = *file;
  // The file is read once, so that what is stored is what ran.
  const Result<std::string> text = resolve_config(arguments.config, arguments.overrides);
  SIGHTLINE_TRY(text.status());
  Result<PipelineConfig> config = parse_config(*text, {}, arguments.config.native());
  SIGHTLINE_TRY(config.status());
  arguments.runtime.apply_to(config->runtime);
  if (config->network) {
    config->network->model_dir = arguments.model_dir.value_or(arguments.config.parent_path());
  }
  const Result<Pose> sensor_from_model = inverse(config->preprocess.model_from_sensor);
  SIGHTLINE_TRY(sensor_from_model.status());
  return RunPlan{arguments, *text, *std::move(config), *sensor_from_model, {}, {}, {}, {}};
}

Status plan_work(RunPlan& plan) {
  const RunArguments& arguments = plan.arguments;
  Result<std::vector<Job>> jobs = list_jobs(arguments, plan.config);
  SIGHTLINE_TRY(jobs.status());
  SIGHTLINE_TRY(plan.claims.claim_all(*jobs, arguments));
  plan.jobs = *std::move(jobs);
  if (arguments.format == ResultFormat::kNuScenes) {
    SIGHTLINE_TRY(
        prefixed(arguments.config.native(), io::check_nuscenes_classes(plan.config.classes)));
  }
  if (arguments.calibration) SIGHTLINE_TRY(check_calibration(plan, *arguments.calibration));
  if (arguments.poses) SIGHTLINE_TRY(add_poses(plan, *arguments.poses));
  if (arguments.picture && plan.config.classes.empty()) {
    plan.palette = class_names_of_tables(plan.jobs);
  }
  return {};
}

Status find_pose(const RunPlan& plan, Job& job) {
  if (!plan.poses) return {};
  Result<io::FramePose> pose = plan.poses->find(job.source());
  if (pose.ok()) job.pose = *pose;
  return pose.status();
}

}  // namespace sightline::cli
