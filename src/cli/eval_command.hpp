#pragma once

#include <filesystem>

#include "cli/commands.hpp"
#include "cli/evaluation.hpp"
#include "cli/saved_boxes.hpp"

namespace sightline::cli {

struct EvalArguments {
  std::filesystem::path results;
  std::filesystem::path labels;
  FrameArguments frame;
  MatchingRules rules;
  bool csv = false;
};

ExitCode eval_command(const EvalArguments& arguments);

}  // namespace sightline::cli
