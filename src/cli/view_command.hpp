#pragma once

#include <filesystem>
#include <optional>

#include "cli/commands.hpp"
#include "cli/saved_boxes.hpp"

namespace sightline::cli {

struct ViewArguments {
  std::filesystem::path cloud;
  std::filesystem::path boxes;
  std::optional<std::filesystem::path> labels;
  /// By default the cloud's name with .png, in the working folder.
  std::optional<std::filesystem::path> out;
  FrameArguments frame;
  std::optional<double> min_score;
};

ExitCode view_command(const ViewArguments& arguments);

}  // namespace sightline::cli
