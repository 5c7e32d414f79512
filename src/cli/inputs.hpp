// From the inputs of a run to its files and their outputs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "sightline/status.hpp"

namespace sightline::cli {

enum class InputKind { kCloud, kBoxTable };

/// Goes by the name alone. A failure lists the formats that are read.
Result<InputKind> input_kind(const std::filesystem::path& path);

/// One frame of a run.
struct Job {
  /// Empty for the simulated scan.
  std::filesystem::path input;
  std::filesystem::path table;
  /// Empty if no picture is wanted.
  std::filesystem::path picture;

  std::string name() const { return input.empty() ? "Simulated street scan" : input.filename(); }
};

/// Lists each folder in the order of its names, and tells what it skips. Fails if two inputs
/// would share an output, or an output would replace an input.
Result<std::vector<Job>> plan_jobs(const RunArguments& arguments);

}  // namespace sightline::cli
