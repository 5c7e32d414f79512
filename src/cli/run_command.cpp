#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/output_folder.hpp"
#include "cli/stop_signals.hpp"
#include "cli/submission.hpp"
#include "cli/workers.hpp"
#include "core/errors.hpp"
#include "pipeline/learned_head.hpp"

namespace sightline::cli {
namespace {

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

/// Tells the summary, after the submission if one is due.
ExitCode finish_run(const RunState& run, const Pipeline& pipeline) {
  const RunPlan& plan = run.plan;
  const std::size_t unfinished = run.record.pending().size();
  const bool stopped = stop_requested() && unfinished > run.summary.failures();
  std::string text = run.summary.text(pipeline);
  const std::filesystem::path submission = plan.arguments.out / kSubmissionName;
  Status submitted;
  bool has_submission = false;
  if (stopped) {
    text += fmt::format("Stopped with {} to go. To go on, run the same command with --resume.\n",
                        counted(static_cast<std::int64_t>(unfinished), "file", "files"));
  } else if (plan.arguments.format == ResultFormat::kNuScenes && unfinished < plan.jobs.size()) {
    submitted = run.record.write_outputs({submission}, [&] {
      const Result<std::string> row = write_submission(plan, run.record);
      has_submission = row.ok();
      if (row.ok()) text += *row;
      return row.status();
    });
  }
  if (std::error_code ignored; plan.arguments.format == ResultFormat::kNuScenes &&
                               !has_submission && std::filesystem::exists(submission, ignored)) {
    run.notes.add(submission, "this is from an earlier run");
  }
  if (!text.empty()) tell(text.substr(0, text.size() - 1));
  if (!submitted.ok()) return fail(submitted);
  return stopped || run.summary.failures() != 0 ? ExitCode::kBadInput : ExitCode::kSuccess;
}

Result<ExitCode> run_plan(const RunPlan& plan) {
  const RunArguments& arguments = plan.arguments;
  // The record needs the model's files, whose absence the workers explain better.
  RunRecord record(plan);
  const Status loaded = record.load();
  const std::vector<std::size_t> pending = record.pending();
  Result<std::vector<Pipeline>> workers = make_workers(plan, loaded.ok() ? pending.size() : 0);
  SIGHTLINE_TRY(workers.status());
  SIGHTLINE_TRY(loaded);

  const Result<OutputFolder> out = OutputFolder::open(arguments.out);
  SIGHTLINE_TRY(out.status());
  std::optional<Result<OutputFolder>> candidates;
  if (arguments.save_candidates) {
    SIGHTLINE_TRY(
        candidates.emplace(OutputFolder::open(arguments.out / kCandidatesFolder)).status());
  }
  if (arguments.inputs.empty()) {
    tell("No INPUT was given, so this runs on a simulated street scan.");
  }

  Progress progress(static_cast<std::int64_t>(pending.size()), !arguments.runtime.verbose);
  Notes notes(&progress);
  Summary summary(static_cast<std::int64_t>(plan.jobs.size() - pending.size()));
  const RunState run{plan, record, progress, notes, summary};
  catch_stop_signals();
  const Status ran = run_jobs(run, pending, *workers);
  progress.clear();
  SIGHTLINE_TRY(ran);
  return finish_run(run, workers->front());
}

}  // namespace

ExitCode run_command(const RunArguments& arguments) {
  Result<RunPlan> plan = plan_config(arguments);
  if (!plan.ok()) return fail(plan.status());
  if (arguments.inputs.empty()) {
    const Status usage = check_simulation(plan->config, arguments);
    if (!usage.ok()) return fail(usage, ExitCode::kBadUsage);
  }
  if (arguments.model_dir && !plan->config.network) {
    tell(fmt::format("note: {} has no network, so --model-dir is unused",
                     arguments.config.native()));
  }
  if (const Status planned = plan_work(*plan); !planned.ok()) return fail(planned);
  const Result<ExitCode> code = run_plan(*plan);
  return code.ok() ? *code : fail(code.status());
}

}  // namespace sightline::cli
