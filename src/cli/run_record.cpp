#include "cli/run_record.hpp"

#include <utility>

#include "cli/console.hpp"
#include "cli/paths.hpp"
#include "io/file.hpp"

namespace sightline::cli {
namespace {

std::string identity_of(const Job& job) {
  return fmt::format("{} {} {} {}", resolved(job.input).native(), stamp_of(job.input),
                     job.holds(InputKind::kCloud),
                     job.picture.empty() + 2 * job.candidates.empty());
}

/// A scan with past sweeps also depends on the scans before it.
std::vector<std::string> fingerprints_of(const std::vector<Job>& jobs,
                                         const RunSettings& settings) {
  const std::string start = digest(record_lines({settings, {}, {}}));
  std::vector<std::string> fingerprints;
  fingerprints.reserve(jobs.size());
  std::optional<std::int64_t> series;
  for (const Job& job : jobs) {
    const bool follows = job.series && job.series == series;
    fingerprints.push_back(digest((follows ? fingerprints.back() : start) + identity_of(job)));
    series = job.series;
  }
  return fingerprints;
}

/// -1 if an output is missing.
std::int64_t output_bytes(const Job& job, std::int64_t batch) {
  std::int64_t total = 0;
  for (const Job& frame : job.frames(batch)) {
    for (const std::filesystem::path& output : frame.outputs()) {
      const Result<std::int64_t> bytes = io::file_bytes(output);
      if (!bytes.ok()) return -1;
      total += *bytes;
    }
  }
  return total;
}

}  // namespace

Status RunRecord::load() {
  Result<RunSettings> settings = settings_of(plan_);
  SIGHTLINE_TRY(settings.status());
  fingerprints_ = fingerprints_of(plan_.jobs, *settings);

  const bool resume = plan_.arguments.resume;
  Result<RecordFile> earlier = read_record(plan_.arguments.out);
  if (resume) SIGHTLINE_TRY(earlier.status());
  if (earlier.ok()) kept_ = *std::move(earlier);
  const RunSettings before = std::exchange(kept_.settings, *std::move(settings));
  if (before != kept_.settings) {
    kept_.finished.clear();
    if (!resume) return {};
    if (before.empty()) return check_stored_config();
    return invalid_argument(
        "{}: cannot resume, since the config or options have changed: {}. Restore them, choose "
        "another --out, or leave out --resume to start again",
        plan_.arguments.out.native(), listed(differences(before, kept_.settings)));
  }
  for (std::size_t index = 0; index < plan_.jobs.size(); ++index) {
    const Job& job = plan_.jobs[index];
    const auto found = kept_.finished.find(job.table.filename());
    if (found == kept_.finished.end()) continue;
    const FinishedJob& entry = found->second;
    if (resume && entry.fingerprint == fingerprints_[index] &&
        entry.bytes == output_bytes(job, entry.batch)) {
      batches_[index] = entry.batch;
    } else {
      kept_.finished.erase(found);
    }
  }
  return {};
}

// For a folder without a record, such as one that the Python package's replay has filled.
Status RunRecord::check_stored_config() const {
  constexpr std::int64_t kLargestStoredConfig = std::int64_t{4} << 30;
  const Result<std::string> stored = io::read_file(config_path(), kLargestStoredConfig);
  if (!stored.ok() || *stored == plan_.config_text || reads_stored_config()) return {};
  return invalid_argument(
      "{}: cannot resume, since this is not the run's config. Choose another --out, or leave out "
      "--resume to start again",
      config_path().native());
}

bool RunRecord::reads_stored_config() const {
  return resolved(config_path()) == resolved(plan_.arguments.config);
}

std::vector<std::size_t> RunRecord::pending() const {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < batches_.size(); ++index) {
    if (batches_[index] == 0) indices.push_back(index);
  }
  return indices;
}

Status RunRecord::write_outputs(const std::vector<std::filesystem::path>& files,
                                const std::function<Status()>& write_files) {
  const auto note = [&](bool written) -> Status {
    RecordFile news;
    for (const std::filesystem::path& file : files) {
      news.outputs[file.lexically_relative(plan_.arguments.out)] = written ? stamp_of(file) : "";
    }
    const std::lock_guard lock(mutex_);
    if (!begun_) begun_ = write();
    SIGHTLINE_TRY(*begun_);
    return append(news, files.front().filename());
  };
  SIGHTLINE_TRY(note(/*written=*/false));
  SIGHTLINE_TRY(write_files());
  return note(/*written=*/true);
}

// The record comes first: the earlier one must not outlive the config that it belongs to.
Status RunRecord::write() {
  SIGHTLINE_TRY(prefixed(path().native(), io::write_file(path(), record_lines(kept_))));
  if (!reads_stored_config()) {
    SIGHTLINE_TRY(
        prefixed(config_path().native(), io::write_file(config_path(), plan_.config_text)));
  }
  file_.open(path(), std::ios::binary | std::ios::app);
  return {};
}

Status RunRecord::add(std::size_t index, std::int64_t batch) {
  const Job& job = plan_.jobs[index];
  RecordFile news;
  news.finished[job.table.filename()] = {fingerprints_[index], batch, output_bytes(job, batch)};
  const std::lock_guard lock(mutex_);
  batches_[index] = batch;
  return append(news, job.name());
}

Status RunRecord::append(const RecordFile& news, const std::string& name) {
  if (file_ << record_lines(news) << std::flush) return {};
  return failure(StatusCode::kIoFailure, "{}: cannot record {}", path().native(), name);
}

}  // namespace sightline::cli
