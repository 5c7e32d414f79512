#include "cli/run_record.hpp"

#include <sys/stat.h>

#include <utility>

#include "cli/console.hpp"
#include "cli/paths.hpp"
#include "io/file.hpp"

namespace sightline::cli {
namespace {

/// Changes when the input is replaced, without reading it.
std::string identity_of(const Job& job) {
  struct stat file {};
  stat(job.input.c_str(), &file);  // A missing file fails when it is read.
  return fmt::format("{} {} {}.{} {} {}", resolved(job.input).native(), file.st_size,
                     file.st_mtim.tv_sec, file.st_mtim.tv_nsec, job.holds(InputKind::kCloud),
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

Status RunRecord::begin(const Job& frame) {
  const std::lock_guard lock(mutex_);
  if (!begun_) begun_ = write();
  SIGHTLINE_TRY(*begun_);
  RecordFile news;
  for (const std::filesystem::path* output : {&frame.table, &frame.picture}) {
    const std::string name = output->filename();
    if (!name.empty() && kept_.outputs.count(name) == 0) news.outputs.insert(name);
  }
  return append(news, frame);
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
  return append(news, job);
}

Status RunRecord::append(const RecordFile& news, const Job& job) {
  if (file_ << record_lines(news) << std::flush) return {};
  return failure(StatusCode::kIoFailure, "{}: cannot record {}", path().native(), job.name());
}

}  // namespace sightline::cli
