// What a run keeps beside its results, so that another can go on where it ended.
#pragma once

#include <cstdint>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cli/run_plan.hpp"
#include "cli/run_settings.hpp"

namespace sightline::cli {

inline constexpr const char* kStoredConfigName = "sightline-config.yaml";
/// Holds the settings, and gains a line for each finished job.
inline constexpr const char* kRecordName = ".sightline-run";

/// Only what the record lists counts as finished, so other files in the folder never do. After
/// load(), any thread may call begin() and add().
class RunRecord {
 public:
  explicit RunRecord(const RunPlan& plan) : plan_(plan), batches_(plan.jobs.size()) {}

  /// Reads what earlier runs left, and writes nothing. With --resume, fails if the settings differ.
  Status load();
  /// The jobs that are not finished, as indices into the plan's.
  std::vector<std::size_t> pending() const;
  /// The frames in a finished job's file; 0 if the job is not finished.
  std::int64_t batch(std::size_t index) const { return batches_[index]; }

  /// Call it before writing any output. The first call stores the config and the settings, so a
  /// run that gets no result leaves the earlier record as it was.
  Status begin();
  /// Marks a job as finished, once all its outputs are in place.
  Status add(std::size_t index, std::int64_t batch);

 private:
  struct Entry {
    /// Of the settings and the files that the results came from.
    std::string fingerprint;
    std::int64_t batch = 0;
    /// Of all outputs.
    std::int64_t bytes = 0;
  };

  std::filesystem::path path() const { return plan_.arguments.out / kRecordName; }
  std::filesystem::path config_path() const { return plan_.arguments.out / kStoredConfigName; }
  bool reads_stored_config() const;
  Status check_stored_config() const;
  /// Fills `kept_`, and returns the settings: none if there is no record.
  Result<RunSettings> read();
  Status write();
  static std::string line_of(const std::string& name, const Entry& entry);

  const RunPlan& plan_;
  RunSettings settings_;
  /// For each job.
  std::vector<std::string> fingerprints_;
  std::vector<std::int64_t> batches_;
  /// What stays true of the earlier record, by the result's name.
  std::map<std::string, Entry> kept_;

  std::mutex mutex_;
  std::optional<Status> begun_;
  std::ofstream file_;
};

}  // namespace sightline::cli
