#include "batch/cluster.hpp"

#include <algorithm>
#include <tuple>
#include <type_traits>

#include "batch/job_runner.hpp"
#include "batch/lines.hpp"
#include "core/errors.hpp"

namespace sightline::io {
namespace batch {
namespace {

namespace fs = std::filesystem;

/// What a worker makes its plan from. Its inputs are the jobs, so only the folders of
/// --source are listed again.
struct Order {
  std::string library_version;
  std::string config_text;
  BatchOptions options;
  RuntimeConfig runtime;
  /// A FileKind, or negative.
  int npy = -1;

  template <class Visit>
  void for_each_field(const Visit& visit) {
    BatchOptions& o = options;
    std::apply([&](auto&... fields) { (visit(fields), ...); },
               std::tie(library_version, config_text, runtime.backend, runtime.strategy,
                        runtime.threads, npy, o.config, o.model_dir, o.prefer_clouds, o.poses,
                        o.bags.rig_frame, o.bags.match_within, o.bags.world_frame,
                        o.bags.written_storage, o.out, o.format, o.calibration, o.kitti.image_width,
                        o.kitti.image_height, o.picture, o.save_candidates, o.resume, o.overwrite));
  }
};

std::string write_order(const Plan& plan) {
  const std::optional<FileKind>& npy = plan.options.npy;
  Order order{std::string(version()), plan.config_text, plan.options, plan.config.runtime,
              npy ? static_cast<int>(*npy) : -1};
  std::error_code ignored;
  std::string text;
  order.for_each_field([&](const auto& field) {
    using Field = std::decay_t<decltype(field)>;
    if constexpr (std::is_same_v<Field, fs::path>) {
      text += line("field", fs::absolute(field, ignored).native());
    } else if constexpr (std::is_same_v<Field, std::string> || std::is_same_v<Field, double>) {
      text += line("field", field);
    } else {
      text += line("field", static_cast<int>(field));
    }
  });
  for (const fs::path& source : plan.options.sources) {
    text += line("source", fs::absolute(source, ignored).native());
  }
  for (const std::string& topic : plan.options.bags.topics) text += line("topic", topic);
  for (const Job& job : plan.jobs) {
    if (job.input.empty() || !job.sources.empty()) continue;
    text += line("input", fs::absolute(job.input, ignored).native());
  }
  return text;
}

Order read_order(std::string_view text) {
  Order order;
  Line fields;
  for_each_line(text, [&](const Line& words) {
    if (words.is("field", 1)) fields.words.push_back(words[1]);
    if (words.is("input", 1)) order.options.inputs.emplace_back(words[1]);
    if (words.is("topic", 1)) order.options.bags.topics.push_back(words[1]);
    if (words.is("source", 1)) order.options.sources.emplace_back(words[1]);
  });
  std::size_t next = 0;
  order.for_each_field([&](auto& field) {
    using Field = std::decay_t<decltype(field)>;
    if (next == fields.words.size()) return;
    if constexpr (std::is_class_v<Field>) {
      field = fields[next++];
    } else {
      field = static_cast<Field>(
          fields.number<std::conditional_t<std::is_same_v<Field, double>, double, int>>(next++));
    }
  });
  order.options.backend = order.runtime.backend;
  order.options.strategy = order.runtime.strategy;
  order.options.threads = order.runtime.threads;
  if (order.npy >= 0) order.options.npy = static_cast<FileKind>(order.npy);
  return order;
}

}  // namespace

Status spread_jobs(const Plan& plan, const std::vector<std::size_t>& pending,
                   const BatchHooks& hooks, OutputFolder& folder, Reporter& reporter) {
  const std::vector<std::size_t> starts = sequence_starts(plan, pending);
  ClusterWork work{write_order(plan), {starts.begin(), starts.end()}, plan.config.runtime, {}, {}};
  std::vector<std::int64_t> bytes(plan.jobs.size());
  for (const std::size_t start : starts) {
    const Stretch sequence = sequence_around(plan, start);
    for (std::size_t at = sequence.first; at < sequence.end; ++at)
      bytes[start] += plan.jobs[at].origin.bytes;
  }
  // The largest go first, so that none is left to run alone.
  std::stable_sort(work.jobs.begin(), work.jobs.end(),
                   [&](std::int64_t a, std::int64_t b) { return bytes[a] > bytes[b]; });
  work.begin = [&] {
    reporter.start(plan.jobs, pending);
    return folder.begin();
  };
  work.end_job = [&](std::int64_t start, const Result<std::string>& report) {
    if (report.ok()) reporter.add_report(*report);
    const std::size_t end = sequence_around(plan, start).end;
    for (auto place = static_cast<std::size_t>(start); place < end; ++place) {
      const Job& job = plan.jobs[place];
      if (!report.ok()) {
        reporter.fail(place, job.name(), prefixed(job.input.native(), report.status()));
        const Status withdrawn = folder.withdraw(job, job.key);
        if (!withdrawn.ok()) reporter.note(withdrawn.message());
      }
      reporter.advance(job, 1, /*has_ended=*/true);
    }
  };
  return hooks.spread(work);
}

}  // namespace batch

struct BatchWorker::State {
  BatchHooks no_hooks;
  batch::Reporter reporter{no_hooks, /*keeps_messages=*/true};
  batch::Plan plan;
  std::vector<Pipeline> pipelines;
  std::unique_ptr<batch::OutputFolder> folder;
  std::unique_ptr<batch::JobRunner> runner;
};

BatchWorker::BatchWorker(std::unique_ptr<State> state) : state_(std::move(state)) {}
BatchWorker::BatchWorker(BatchWorker&& other) noexcept = default;
BatchWorker& BatchWorker::operator=(BatchWorker&& other) noexcept = default;
BatchWorker::~BatchWorker() = default;

Result<BatchWorker> BatchWorker::create(std::string_view order, const BatchHooks& hooks) {
  return catch_out_of_memory([&]() -> Result<BatchWorker> {
    const batch::Order read = batch::read_order(order);
    if (read.library_version != version()) {
      return invalid_argument("the order is from version {} of Sightline, expected {}",
                              excerpt(read.library_version), version());
    }
    auto state = std::make_unique<State>();
    Result<batch::Plan> plan = make_plan(read.options, read.config_text, hooks, state->reporter);
    SIGHTLINE_TRY(plan.status());
    state->reporter.take_report();  // The run has told the notes on its plan.
    state->plan = *std::move(plan);
    state->folder = std::make_unique<batch::OutputFolder>(state->plan, state->reporter);
    SIGHTLINE_TRY(state->folder->join());
    Result<std::vector<Pipeline>> pipelines = make_pipelines(state->plan, 1, hooks);
    SIGHTLINE_TRY(pipelines.status());
    state->pipelines = *std::move(pipelines);
    state->runner = std::make_unique<batch::JobRunner>(state->plan, *state->folder, state->reporter,
                                                       state->pipelines.front());
    return BatchWorker(std::move(state));
  });
}

Result<std::string> BatchWorker::run(std::int64_t job) {
  return catch_out_of_memory([&]() -> Result<std::string> {
    const auto jobs = static_cast<std::int64_t>(state_->plan.jobs.size());
    if (job < 0 || job >= jobs) {
      return invalid_argument("BatchWorker: job is {}, expected 0 to {}", job, jobs - 1);
    }
    state_->runner->run(job);
    return state_->reporter.take_report();
  });
}

}  // namespace sightline::io
