// The files that a run keeps beside its results.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "cli/run_settings.hpp"

namespace sightline::cli {

inline constexpr const char* kStoredConfigName = "sightline-config.yaml";
/// Holds the settings, and gains a line for each output and each finished job.
inline constexpr const char* kRecordName = ".sightline-run";

struct FinishedJob {
  /// Of the settings and the files that the results came from.
  std::string fingerprint;
  std::int64_t batch = 0;
  /// Of all outputs.
  std::int64_t bytes = 0;
};

struct RecordFile {
  RunSettings settings;
  /// By the result's name.
  std::map<std::string, FinishedJob> finished;
  /// The files that any run has set out to write, by their paths from the folder. Each has its
  /// stamp_of(), or nothing if the writing was never finished.
  std::map<std::string, std::string> outputs;
};

/// Empty if the folder has no record.
Result<RecordFile> read_record(const std::filesystem::path& folder);

/// Changes when the file is replaced, without reading it.
std::string stamp_of(const std::filesystem::path& file);

/// The paths, from the folder, of the files that are still as a run left them.
std::set<std::string> unchanged_outputs(const std::filesystem::path& folder);

/// Text that may follow any other of its kind in the file.
std::string record_lines(const RecordFile& record);

}  // namespace sightline::cli
