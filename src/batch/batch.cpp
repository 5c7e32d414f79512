// A run from its plan to its summary.
#include "sightline/io/batch.hpp"

#include <algorithm>
#include <future>
#include <numeric>
#include <system_error>

#include "batch/cluster.hpp"
#include "batch/job_runner.hpp"
#include "batch/rig.hpp"
#include "batch/sequences.hpp"
#include "batch/submission.hpp"
#include "batch/summary.hpp"
#include "batch/track_files.hpp"
#include "core/errors.hpp"
#include "io/file.hpp"
#include "sightline/resolved_config.hpp"

namespace sightline::io {
namespace batch {
namespace {

/// How many jobs in a row a thread takes. With sweeps, each such stretch first reads its past.
std::size_t stretch_length(const Plan& plan, std::size_t jobs, std::size_t threads) {
  constexpr std::size_t kJobsPerPastSweep = 16;
  const std::size_t past_sweeps =
      plan.poses && !plan.tracks() ? plan.config.preprocess.past_sweeps : 0;
  const std::size_t share = (jobs + threads - 1) / threads;
  return std::max<std::size_t>(std::min(share, kJobsPerPastSweep * past_sweeps), 1);
}

/// One thread for each pipeline. It fails only if threads or memory run out between jobs.
Status run_jobs(const Plan& plan, const std::vector<std::size_t>& pending,
                std::vector<Pipeline>& pipelines, OutputFolder& folder, Reporter& reporter) {
  reporter.start(plan.jobs, pending);
  const std::vector<std::size_t> starts = sequence_starts(plan, pending);
  const std::size_t length = stretch_length(plan, starts.size(), pipelines.size());
  std::atomic<std::size_t> next_stretch = pipelines.size();
  const auto work = [&](std::size_t thread) {
    JobRunner runner(plan, folder, reporter, pipelines[thread]);
    for (std::size_t first = thread * length; first < starts.size();
         first = next_stretch++ * length) {
      for (std::size_t at = first; at < std::min(first + length, starts.size()); ++at) {
        if (reporter.stop_requested()) return;
        runner.run(starts[at]);
      }
    }
  };
  std::vector<std::future<void>> others;
  try {
    for (std::size_t thread = 1; thread < pipelines.size(); ++thread) {
      others.push_back(std::async(std::launch::async, work, thread));
    }
  } catch (const std::system_error& error) {
    return failure(StatusCode::kOutOfMemory, "cannot start {} threads: {}", pipelines.size(),
                   error.what());
  }
  work(0);
  for (std::future<void>& other : others) other.get();
  return {};
}

/// For a file that is put together at the end, if this run could not do that.
void note_if_stale(const Plan& plan, const std::string& name, Reporter& reporter) {
  const std::filesystem::path file = plan.options.out / name;
  if (facts_of(file).is_file) reporter.note(file.native() + ": this is from an earlier run");
}

/// Returns the line for the summary, if any is written.
std::string write_track_files(const Plan& plan, bool is_stopped, OutputFolder& folder,
                              Reporter& reporter) {
  std::vector<std::string> names;
  for (const std::size_t place : sequences_with_track_files(plan)) {
    const std::string name = track_file_of(plan.jobs[place]);
    const Result<bool> written =
        is_stopped ? Result<bool>(false) : write_track_file(plan, place, folder, reporter);
    if (!written.ok()) reporter.fail(plan.jobs.size(), name, written.status());
    if (written.ok() && *written) {
      names.push_back(name);
    } else {
      note_if_stale(plan, name, reporter);
    }
  }
  if (names.empty()) return {};
  return report_row("Tracks",
                    (plan.options.out / (names.size() == 1 ? names[0] : "*.txt")).native());
}

/// With a tracker, a frame that must run takes the rest of its sequence along.
std::vector<std::size_t> pending_jobs(const Plan& plan, OutputFolder& folder) {
  std::vector<std::size_t> pending;
  for (std::size_t place = 0; place < plan.jobs.size();) {
    if (plan.options.resume && folder.finished_frames(plan.jobs[place]) != 0) {
      ++place;
      continue;
    }
    for (const std::size_t end = sequence_around(plan, place).end; place < end; ++place)
      pending.push_back(place);
  }
  return pending;
}

BatchResult conclude(const Plan& plan, std::size_t skipped, OutputFolder& folder,
                     Reporter& reporter) {
  BatchResult result;
  result.frames = reporter.tally().frames;
  result.stopped = reporter.unfinished() != 0;
  result.summary = summary_of(plan, reporter.tally(), static_cast<std::int64_t>(skipped));
  if (result.stopped) {
    result.summary +=
        fmt::format("Stopped with {} to go. To go on, run the same command with --resume.\n",
                    counted(reporter.unfinished(), "file", "files"));
  }
  if (plan.options.format == ResultFormat::kNuScenes) {
    const Result<std::string> row = result.stopped ? std::string() : write_submission(plan, folder);
    if (!row.ok()) reporter.fail(plan.jobs.size(), kSubmissionName, row.status());
    if (row.ok()) result.summary += *row;
    if (!row.ok() || row->empty()) note_if_stale(plan, kSubmissionName, reporter);
  }
  result.summary += write_track_files(plan, result.stopped, folder, reporter);
  result.failures = static_cast<std::int64_t>(reporter.tally().failed.size());
  result.summary_json =
      summary_json_of(plan, reporter.tally(), static_cast<std::int64_t>(skipped), result.stopped);
  return result;
}

Result<BatchResult> run_plan(const Plan& plan, const BatchHooks& hooks, Reporter& reporter) {
  Result<std::vector<Pipeline>> pipelines = std::vector<Pipeline>();
  const Result<Settings> settings = settings_of(plan);
  // A missing model is better explained by loading it, and a run that is refused makes no folder.
  if (!settings.ok() || (!hooks.spread && !is_folder(plan.options.out))) {
    std::vector<std::size_t> all(plan.jobs.size());
    std::iota(all.begin(), all.end(), 0);
    pipelines = make_pipelines(plan, sequence_starts(plan, all).size(), hooks);
    SIGHTLINE_TRY(pipelines.status());
    SIGHTLINE_TRY(settings.status());
  }
  OutputFolder folder(plan, reporter);
  SIGHTLINE_TRY(folder.open(*settings));
  const std::vector<std::size_t> pending = pending_jobs(plan, folder);
  if (hooks.spread) {
    SIGHTLINE_TRY(spread_jobs(plan, pending, hooks, folder, reporter));
  } else {
    if (pipelines->empty())
      pipelines = make_pipelines(plan, sequence_starts(plan, pending).size(), hooks);
    SIGHTLINE_TRY(pipelines.status());
    SIGHTLINE_TRY(run_jobs(plan, pending, *pipelines, folder, reporter));
  }
  BatchResult result = conclude(plan, plan.jobs.size() - pending.size(), folder, reporter);
  if (hooks.spread) folder.close();
  return result;
}

Status check_world_output(const Plan& plan) {
  if (plan.config.output.frame != OutputFrame::kWorld || !plan.options.poses.empty()) return {};
  for (const Job& job : plan.jobs) {
    if (job.is_bag() || !(job.holds(FileKind::kCloud) || job.holds(FileKind::kTensors))) continue;
    return invalid_argument("output.frame is world, which needs --poses for {}", job.name());
  }
  return {};
}

/// With what the options imply for it, so that the stored config tells how the run went.
Result<std::string> config_text_of(const BatchOptions& options, Reporter& reporter) {
  // The file is read once, so that what is stored is what ran.
  Result<std::string> text = resolve_config(options.config, options.overrides);
  SIGHTLINE_TRY(text.status());
  const Result<PipelineConfig> config = parse_config(*text, {}, options.config.native());
  SIGHTLINE_TRY(config.status());
  Result<std::vector<std::string>> implied = topic_overrides(*config, options.bags);
  SIGHTLINE_TRY(implied.status());
  if (config->output.frame != OutputFrame::kModel &&
      (options.format == ResultFormat::kKitti || options.format == ResultFormat::kNuScenes)) {
    implied->emplace_back("output.frame=model");
    reporter.note(fmt::format("--format {} has a frame of its own, so output.frame is unused",
                              kResultFormats[static_cast<int>(options.format)]));
  }
  return implied->empty() ? text : resolve_config_text(*text, *implied, options.config.native());
}

}  // namespace
}  // namespace batch

Result<BatchResult> run_batch(const BatchOptions& options, const BatchHooks& hooks) {
  return catch_out_of_memory([&]() -> Result<BatchResult> {
    if (options.out.empty()) return invalid_argument("run_batch: out is empty, expected a folder");
    batch::Reporter reporter(hooks);
    const Result<std::string> text = batch::config_text_of(options, reporter);
    SIGHTLINE_TRY(text.status());
    const Result<batch::Plan> plan = batch::make_plan(options, *text, hooks, reporter);
    SIGHTLINE_TRY(plan.status());
    SIGHTLINE_TRY(batch::check_world_output(*plan));
    return batch::run_plan(*plan, hooks, reporter);
  });
}

}  // namespace sightline::io
