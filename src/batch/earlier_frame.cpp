#include "batch/earlier_frame.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "batch/record.hpp"
#include "core/errors.hpp"
#include "core/pose_rule.hpp"
#include "sightline/conversions.hpp"
#include "sightline/resolved_config.hpp"

namespace sightline::io::batch {
namespace {

namespace fs = std::filesystem;

/// Reads each folder's config and record once.
class EarlierRuns {
 public:
  explicit EarlierRuns(const PipelineConfig& config) : config_(config) {}

  /// The model_from_sensor of the run that wrote the job's table, or else the identity.
  Result<Pose> frame_of(const Job& job) {
    if (!job.holds(FileKind::kBoxTable)) return Pose();
    constexpr int kDeepestOutput = 3;  // BAG/candidates/NAME.csv
    const fs::path file = resolved(job.input);
    fs::path folder = file;
    for (int depth = 0; depth < kDeepestOutput; ++depth) {
      folder = folder.parent_path();
      const auto [run, is_new] = runs_.try_emplace(folder);
      if (is_new) SIGHTLINE_TRY(read(folder, run->second));
      if (run->second.record.outputs.count(file.lexically_relative(folder)) != 0) {
        return frame_of_output(job, run->second);
      }
    }
    return Pose();
  }

 private:
  struct Run {
    Pose model_from_sensor;
    Record record;
    OutputFrame output = OutputFrame::kModel;
  };

  /// A run takes tables to be in its model's frame, where candidates always are.
  Result<Pose> frame_of_output(const Job& job, const Run& run) const {
    const bool is_candidates = resolved(job.input).parent_path().filename() == kCandidatesFolder;
    if (run.output == OutputFrame::kModel || is_candidates) return run.model_from_sensor;
    if (run.output == OutputFrame::kSensor &&
        is_same_pose(config_.preprocess.model_from_sensor, Pose())) {
      return Pose();
    }
    return invalid_argument(
        "{}: its run had the output.frame {}, expected boxes in the model's frame; take that run's "
        "candidates, or repeat it with output.frame=model",
        job.input.native(), to_string(run.output));
  }

  static Status read(const fs::path& folder, Run& run) {
    if (!facts_of(folder / kStoredConfigName).is_file) return {};
    const Result<PipelineConfig> config = load_config(folder / kStoredConfigName);
    if (config.status().code() == StatusCode::kOutOfMemory) return config.status();
    if (!config.ok() || (is_same_pose(config->preprocess.model_from_sensor, Pose()) &&
                         config->output.frame != OutputFrame::kWorld)) {
      return {};
    }
    Result<Record> record = read_record(folder);
    SIGHTLINE_TRY(record.status());
    run = {config->preprocess.model_from_sensor, *std::move(record), config->output.frame};
    return {};
  }

  const PipelineConfig& config_;
  std::map<fs::path, Run> runs_;
};

Status take_frame(const Pose& pose, Plan& plan, Reporter& reporter) {
  const std::string setting =
      fmt::format("preprocess.model_from_sensor={{translation: {}, rotation_wxyz: {}}}",
                  bracketed(pose.translation), bracketed(pose.rotation_wxyz));
  Result<std::string> text = resolve_config_text(plan.config_text, {setting});
  SIGHTLINE_TRY(text.status());
  const Result<Pose> sensor_from_model = inverse(pose);
  SIGHTLINE_TRY(sensor_from_model.status());
  plan.options.overrides.push_back(setting);
  plan.config_text = *std::move(text);
  plan.config.preprocess.model_from_sensor = pose;
  plan.sensor_from_model = *sensor_from_model;
  reporter.note("the inputs are in an earlier run's frame, so this run has its " + setting);
  return {};
}

}  // namespace

Result<std::vector<Pose>> earlier_frames(const std::vector<Job>& jobs,
                                         const PipelineConfig& config) {
  EarlierRuns runs(config);
  std::vector<Pose> frames;
  for (const Job& job : jobs) {
    const Result<Pose> frame = runs.frame_of(job);
    SIGHTLINE_TRY(frame.status());
    frames.push_back(*frame);
  }
  return frames;
}

Status keep_earlier_frame(Plan& plan, Reporter& reporter) {
  const Result<std::vector<Pose>> found = earlier_frames(plan.jobs, plan.config);
  SIGHTLINE_TRY(found.status());
  const std::vector<Pose>& frames = *found;
  const Pose own = plan.config.preprocess.model_from_sensor;
  const auto other = std::find_if(frames.begin(), frames.end(), [&](const Pose& frame) {
    return !is_same_pose(frame, Pose()) && !is_same_pose(frame, own);
  });
  if (other == frames.end()) return {};
  const auto is_alike = [&](const Pose& frame) { return is_same_pose(frame, *other); };
  if (is_same_pose(own, Pose()) && std::all_of(frames.begin(), frames.end(), is_alike)) {
    return take_frame(*other, plan, reporter);
  }
  return invalid_argument(
      "{}: its run had another preprocess.model_from_sensor than this config, so its boxes are in "
      "another frame; set the same one, or run such tables alone with a config that has none",
      plan.jobs[other - frames.begin()].input.native());
}

}  // namespace sightline::io::batch
