// All that is settled before the first frame runs. Workers only read it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/output_claims.hpp"

namespace sightline::cli {

struct RunPlan {
  RunArguments arguments;
  /// With the overrides applied.
  std::string config_text;
  PipelineConfig config;
  /// Takes boxes back to the frame that poses and calibrations start from.
  Pose sensor_from_model;
  /// In the order in which they run.
  std::vector<Job> jobs;
  OutputClaims claims;
  std::optional<io::PoseTable> poses;
  /// The class names of the tables, if the config lists none: one colour each, in all pictures.
  std::vector<std::string> palette;
};

/// Starts a plan with its config.
Result<RunPlan> plan_config(RunArguments arguments);
/// Completes the plan, or fails for what would spoil the whole run.
Status plan_work(RunPlan& plan);

/// Gives the job its row of the poses, if the run has any.
Status find_pose(const RunPlan& plan, Job& job);

}  // namespace sightline::cli
