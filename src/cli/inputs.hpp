// From the inputs of a run to its files and their outputs.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "sightline/status.hpp"

namespace sightline::cli {

enum class InputKind { kCloud, kTensors, kBoxTable };

/// Goes by the name alone. A failure lists the formats that are read.
Result<InputKind> input_kind(const std::filesystem::path& path);

/// One file of a run, or one frame of a file that holds a batch.
struct Job {
  /// Empty for the simulated scan.
  std::filesystem::path input;
  std::filesystem::path table;
  /// Empty if no picture is wanted.
  std::filesystem::path picture;
  std::optional<std::int64_t> frame;

  std::string name() const;
  Result<InputKind> kind() const { return input.empty() ? InputKind::kCloud : input_kind(input); }
  /// The job of one frame of its batch.
  Job of_frame(std::int64_t index) const;
};

/// Lists each folder in the order of its names, and tells what it skips. For an anchor or centre
/// head, a folder gives only one kind of file, since the others are then labels or results.
Result<std::vector<Job>> plan_jobs(const RunArguments& arguments, const PipelineConfig& config);

/// Keeps a run from writing over its inputs, or twice to one file.
class OutputClaims {
 public:
  OutputClaims(const std::vector<Job>& jobs, const std::filesystem::path& config);

  /// Fails if the job's outputs are taken.
  Status claim(const Job& job);

 private:
  std::set<std::filesystem::path> inputs_;
  /// From each table to the input that gives it.
  std::map<std::filesystem::path, std::filesystem::path> sources_;
};

}  // namespace sightline::cli
