#include "cli/run_record.hpp"

#include <sys/stat.h>

#include <iomanip>
#include <sstream>

#include "cli/console.hpp"
#include "io/file.hpp"

namespace sightline::cli {
namespace {

constexpr std::int64_t kLargestRecord = std::int64_t{4} << 30;

std::string in_quotes(const std::string& text) {
  std::ostringstream stream;
  stream << std::quoted(text);
  return stream.str();
}

std::string text_of(const RunSettings& settings) {
  std::string text;
  for (const auto& [key, value] : settings) {
    text += fmt::format("setting {} {}\n", in_quotes(key), in_quotes(value));
  }
  return text;
}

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
  const std::string start = digest(text_of(settings));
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
  settings_ = *std::move(settings);
  fingerprints_ = fingerprints_of(plan_.jobs, settings_);
  const bool resume = plan_.arguments.resume;
  const Result<RunSettings> earlier = read();
  if (resume) SIGHTLINE_TRY(earlier.status());
  if (!earlier.ok() || *earlier != settings_) {
    kept_.clear();
    if (!resume) return {};
    if (earlier->empty()) return check_stored_config();
    return invalid_argument(
        "{}: cannot resume, since the config or options have changed: {}. Restore them, choose "
        "another --out, or leave out --resume to start again",
        plan_.arguments.out.native(), listed(differences(*earlier, settings_)));
  }
  for (std::size_t index = 0; index < plan_.jobs.size(); ++index) {
    const Job& job = plan_.jobs[index];
    const auto found = kept_.find(job.table.filename());
    if (found == kept_.end()) continue;
    const Entry& entry = found->second;
    if (resume && entry.fingerprint == fingerprints_[index] &&
        entry.bytes == output_bytes(job, entry.batch)) {
      batches_[index] = entry.batch;
    } else {
      kept_.erase(found);
    }
  }
  return {};
}

// For a folder without a record, such as one that the Python package's replay has filled.
Status RunRecord::check_stored_config() const {
  const Result<std::string> stored = io::read_file(config_path(), kLargestRecord);
  if (!stored.ok() || *stored == plan_.config_text || reads_stored_config()) return {};
  return invalid_argument(
      "{}: cannot resume, since this is not the run's config. Choose another --out, or leave out "
      "--resume to start again",
      config_path().native());
}

bool RunRecord::reads_stored_config() const {
  return resolved(config_path()) == resolved(plan_.arguments.config);
}

// A line that a kill cut short ends the reading, or gives a size that does not fit.
Result<RunSettings> RunRecord::read() {
  RunSettings settings;
  if (std::error_code ignored; !std::filesystem::exists(path(), ignored)) return settings;
  const Result<std::string> text =
      io::on_file(path(), [&] { return io::read_file(path(), kLargestRecord); });
  SIGHTLINE_TRY(text.status());
  std::istringstream lines(*text);
  for (std::string word, name; lines >> word >> std::quoted(name);) {
    if (word == "setting") {
      lines >> std::quoted(settings[name]);
    } else if (Entry entry; lines >> entry.fingerprint >> entry.batch >> entry.bytes) {
      if (entry.batch >= 1 && entry.batch <= kMaxBatchFrames && entry.bytes >= 0)
        kept_[name] = entry;
    }
  }
  return settings;
}

std::vector<std::size_t> RunRecord::pending() const {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < batches_.size(); ++index) {
    if (batches_[index] == 0) indices.push_back(index);
  }
  return indices;
}

Status RunRecord::begin() {
  const std::lock_guard lock(mutex_);
  if (!begun_) begun_ = write();
  return *begun_;
}

// The record comes first: the earlier one must not outlive the config that it belongs to.
Status RunRecord::write() {
  std::string text = text_of(settings_);
  for (const auto& [name, entry] : kept_) text += line_of(name, entry);
  SIGHTLINE_TRY(prefixed(path().native(), io::write_file(path(), text)));
  if (!reads_stored_config()) {
    SIGHTLINE_TRY(
        prefixed(config_path().native(), io::write_file(config_path(), plan_.config_text)));
  }
  file_.open(path(), std::ios::binary | std::ios::app);
  return {};
}

Status RunRecord::add(std::size_t index, std::int64_t batch) {
  const Job& job = plan_.jobs[index];
  const std::string line =
      line_of(job.table.filename(), {fingerprints_[index], batch, output_bytes(job, batch)});
  const std::lock_guard lock(mutex_);
  batches_[index] = batch;
  if (file_ << line << std::flush) return {};
  return failure(StatusCode::kIoFailure, "{}: cannot record {} as finished", path().native(),
                 job.name());
}

std::string RunRecord::line_of(const std::string& name, const Entry& entry) {
  return fmt::format("done {} {} {} {}\n", in_quotes(name), entry.fingerprint, entry.batch,
                     entry.bytes);
}

}  // namespace sightline::cli
