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
  MatchingRules rules;
  bool csv = false;
};

ExitCode eval_command(const EvalArguments& arguments);

}  // namespace sightline::cli
