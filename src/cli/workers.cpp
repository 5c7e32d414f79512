#include "cli/workers.hpp"

#include <algorithm>
#include <atomic>

#include "cli/network_setup.hpp"
#include "cli/stop_signals.hpp"
#include "core/errors.hpp"
#include "core/thread_pool.hpp"

namespace sightline::cli {
namespace {

void run_job(const RunState& run, std::size_t index, FrameRunner& runner) {
  const Job& job = run.plan.jobs[index];
  const Status status = catch_out_of_memory([&] { return runner.run(index); });
  if (!status.ok()) {
    std::string message = "error: " + status.message();
    std::error_code ignored;
    if (run.record.batch(index) == 0 && std::filesystem::is_regular_file(job.table, ignored)) {
      message += fmt::format("\nnote: {} is from an earlier run", job.table.native());
    }
    run.progress.tell(message);
    run.summary.add_failure(index, job);
  }
  run.progress.finish_one(job.name());
}

/// How many jobs in a row a worker takes. With sweeps, each such stretch first reads its past.
std::size_t stretch_length(const RunPlan& plan, std::size_t jobs, std::size_t workers) {
  constexpr std::size_t kJobsPerPastSweep = 16;
  const std::size_t past_sweeps = plan.poses ? plan.config.preprocess.past_sweeps : 0;
  const std::size_t share = (jobs + workers - 1) / workers;
  return std::max<std::size_t>(std::min(share, kJobsPerPastSweep * past_sweeps), 1);
}

}  // namespace

Result<std::vector<Pipeline>> make_workers(const RunPlan& plan, std::size_t jobs) {
  const int threads = plan.config.runtime.threads;
  const int count = static_cast<int>(std::clamp<std::size_t>(jobs, 1, threads));
  std::vector<Pipeline> workers;
  for (int worker = 0; worker < count; ++worker) {
    RuntimeConfig runtime = plan.config.runtime;
    runtime.threads = (threads + worker) / count;
    // The other workers' warnings would repeat the first one's.
    const Result<Context> context =
        make_context(runtime, plan.arguments.runtime.verbose, /*warns=*/worker == 0);
    SIGHTLINE_TRY(context.status());
    Result<Pipeline> pipeline = Pipeline::create(plan.config, *context);
    SIGHTLINE_TRY(pipeline.status());
    SIGHTLINE_TRY(set_up_network(plan, *pipeline));
    workers.push_back(*std::move(pipeline));
  }
  return workers;
}

Status run_jobs(const RunState& run, const std::vector<std::size_t>& pending,
                std::vector<Pipeline>& workers) {
  const std::size_t length = stretch_length(run.plan, pending.size(), workers.size());
  std::atomic<std::size_t> next_stretch = workers.size();
  const auto work = [&](int worker) -> Status {
    FrameRunner runner(workers[worker], run);
    for (std::size_t first = worker * length; first < pending.size();
         first = next_stretch++ * length) {
      for (std::size_t at = first; at < std::min(first + length, pending.size()); ++at) {
        if (stop_requested()) return {};
        run_job(run, pending[at], runner);
      }
    }
    return {};
  };
  std::vector<Status> outcomes(workers.size());
  ThreadPool pool(static_cast<int>(workers.size()));
  pool.run(pool.size(), [&](int worker) {
    outcomes[worker] = catch_out_of_memory([&] { return work(worker); });
  });
  for (const Status& outcome : outcomes) SIGHTLINE_TRY(outcome);
  return {};
}

}  // namespace sightline::cli
