#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/frame_runner.hpp"
#include "cli/inputs.hpp"
#include "cli/network_setup.hpp"
#include "cli/notes.hpp"
#include "cli/summary.hpp"
#include "core/errors.hpp"
#include "io/file.hpp"
#include "pipeline/learned_head.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::cli {
namespace {

Result<Pipeline> make_pipeline(const RunArguments& arguments) {
  Result<PipelineConfig> config = load_config(arguments.config, arguments.overrides);
  if (!config.ok()) return config.status();
  arguments.runtime.apply_to(config->runtime);
  if (config->network && arguments.model_dir) config->network->model_dir = *arguments.model_dir;
  const Result<Context> context = make_context(config->runtime, arguments.runtime.verbose);
  if (!context.ok()) return context.status();
  return Pipeline::create(*config, *context);
}

/// Without an INPUT the run is on a simulated scan, which not every config takes.
Status check_simulation(const PipelineConfig& config, const RunArguments& arguments) {
  if (config.head.type == HeadType::kBoxes) {
    return invalid_argument("{} takes ready-made boxes, so give a .csv or .npy table as INPUT",
                            arguments.config.native());
  }
  if (!is_learned(config.head.type) || config.network) return {};
  return invalid_argument("{} has no network, so give head tensors in an .npz file as INPUT",
                          arguments.config.native());
}

void report_failure(const Job& job, const Status& status) {
  fail(status);
  std::error_code ignored;
  if (std::filesystem::is_regular_file(job.table, ignored)) {
    tell(fmt::format("note: {} is from an earlier run", job.table.native()));
  }
}

ExitCode run_jobs(const std::vector<Job>& jobs, OutputClaims& claims, Pipeline& pipeline,
                  const RunArguments& arguments) {
  Progress progress(static_cast<std::int64_t>(jobs.size()), !arguments.runtime.verbose);
  Notes notes(&progress);
  FrameRunner runner(pipeline, arguments.config.filename(), notes, claims);
  Summary summary;
  for (const Job& job : jobs) {
    const Status status = catch_out_of_memory([&] { return runner.run(job, summary); });
    if (!status.ok()) {
      progress.clear();
      report_failure(job, status);
      summary.add_failure(job);
    }
    progress.finish_one(job.name());
  }
  progress.clear();
  if (std::string text = summary.text(pipeline); !text.empty()) {
    text.pop_back();
    tell(text);
  }
  return summary.has_failures() ? ExitCode::kBadInput : ExitCode::kSuccess;
}

}  // namespace

ExitCode run_command(const RunArguments& arguments) {
  Result<Pipeline> pipeline = make_pipeline(arguments);
  if (!pipeline.ok()) return fail(pipeline.status());
  if (arguments.inputs.empty()) {
    const Status usage = check_simulation(pipeline->config(), arguments);
    if (!usage.ok()) return fail(usage, ExitCode::kBadUsage);
  }
  const Result<std::vector<Job>> jobs = plan_jobs(arguments, pipeline->config());
  if (!jobs.ok()) return fail(jobs.status());
  OutputClaims claims(*jobs, arguments.config);
  for (const Job& job : *jobs) {
    if (const Status claimed = claims.claim(job); !claimed.ok()) return fail(claimed);
  }
  if (const Status network = set_up_network(*jobs, arguments, *pipeline); !network.ok()) {
    return fail(network);
  }
  const Status folder = prefixed(arguments.out.native(), io::make_writable_folder(arguments.out));
  if (!folder.ok()) return fail(folder);
  if (arguments.inputs.empty())
    tell("No INPUT was given, so this runs on a simulated street scan.");
  return run_jobs(*jobs, claims, *pipeline, arguments);
}

}  // namespace sightline::cli
