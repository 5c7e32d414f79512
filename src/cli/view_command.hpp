#pragma once

#include <filesystem>
#include <optional>

#include "cli/commands.hpp"

namespace sightline::cli {

struct ViewArguments {
  std::filesystem::path cloud;
  std::filesystem::path boxes;
  std::optional<std::filesystem::path> labels;
  /// By default the cloud's name with .png, in the working folder.
  std::optional<std::filesystem::path> out;
  std::optional<std::filesystem::path> config;
  std::optional<std::filesystem::path> calibration;
  /// Makes `boxes` a nuScenes submission.
  std::optional<std::filesystem::path> poses;
  std::optional<double> min_score;
};

ExitCode view_command(const ViewArguments& arguments);

}  // namespace sightline::cli
