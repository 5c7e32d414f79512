#pragma once

#include <filesystem>
#include <optional>

#include "cli/commands.hpp"
#include "cli/evaluation.hpp"

namespace sightline::cli {

struct EvalArguments {
  std::filesystem::path results;
  std::filesystem::path labels;
  std::optional<std::filesystem::path> calibration;
  /// Makes `results` a nuScenes submission.
  std::optional<std::filesystem::path> poses;
  MatchingRules rules;
  bool csv = false;
};

ExitCode eval_command(const EvalArguments& arguments);

}  // namespace sightline::cli
