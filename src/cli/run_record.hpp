// What a run keeps beside its results, so that another can go on where it ended.
#pragma once

#include <cstdint>
#include <fstream>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cli/record_file.hpp"
#include "cli/run_plan.hpp"

namespace sightline::cli {

/// Only what the record lists counts as finished, so other files in the folder never do. After
/// load(), any thread may call write_outputs() and add().
class RunRecord {
 public:
  explicit RunRecord(const RunPlan& plan) : plan_(plan), batches_(plan.jobs.size()) {}

  /// Reads what earlier runs left, and writes nothing. With --resume, fails if the settings differ.
  Status load();
  /// The jobs that are not finished, as indices into the plan's.
  std::vector<std::size_t> pending() const;
  /// The frames in a finished job's file; 0 if the job is not finished.
  std::int64_t batch(std::size_t index) const { return batches_[index]; }

  /// Calls `write_files`, and records `files` as outputs. The first call stores the config and the
  /// settings, so a run that gets no result leaves the earlier record as it was.
  Status write_outputs(const std::vector<std::filesystem::path>& files,
                       const std::function<Status()>& write_files);
  /// Marks a job as finished, once all its outputs are in place.
  Status add(std::size_t index, std::int64_t batch);

 private:
  std::filesystem::path path() const { return plan_.arguments.out / kRecordName; }
  std::filesystem::path config_path() const { return plan_.arguments.out / kStoredConfigName; }
  bool reads_stored_config() const;
  Status check_stored_config() const;
  Status write();
  Status append(const RecordFile& news, const std::string& name);

  const RunPlan& plan_;
  /// For each job.
  std::vector<std::string> fingerprints_;
  std::vector<std::int64_t> batches_;
  /// This run's settings, and what stays true of the earlier record.
  RecordFile kept_;

  std::mutex mutex_;
  std::optional<Status> begun_;
  std::ofstream file_;
};

}  // namespace sightline::cli
