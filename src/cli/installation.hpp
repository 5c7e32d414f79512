// What differs between the built program and the command of the Python package.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "sightline/io/batch.hpp"
#include "sightline/io/review.hpp"

namespace sightline::cli {

struct CheckArguments {
  std::filesystem::path config;
  std::filesystem::path saved;
  /// These three are empty if they are not given.
  std::filesystem::path cloud;
  std::filesystem::path boxes;
  std::filesystem::path model_dir;
  std::vector<std::string> overrides;
  bool json = false;
};

struct CheckOutcome {
  std::string report;
  bool agrees = false;
};

struct RosArguments {
  std::filesystem::path config;
  /// Empty if it is not given.
  std::filesystem::path model_dir;
  std::vector<std::string> overrides;
  /// Topics and frames are chosen as for a bag.
  io::BagOptions graph;
  /// In seconds.
  double wait = 0.1;
  std::vector<std::string> ros_words;
};

struct Installation {
  std::filesystem::path shipped_configs;
  /// OnnxOptions::library. It is looked for only when it is needed.
  std::function<std::filesystem::path()> find_onnx_runtime = [] { return std::filesystem::path(); };
  /// As in BatchHooks. With it there is `replay`.
  std::function<Result<io::SourceOpener>()> load_bag_reader;
  io::CloudDecoder decode_cloud;
  /// As in ReviewHooks. With it there is `view --rerun`.
  io::RecorderOpener open_recorder;
  /// BatchHooks::spread, on the Ray cluster at an address.
  std::function<Status(const std::string& address, const io::ClusterWork&,
                       const std::atomic<bool>& stop)>
      spread_on_ray;
  /// Gives the text of our config for a framework's files. With it there is `import`.
  std::function<Result<std::string>(const std::vector<std::filesystem::path>&, bool head_only)>
      import_config;
  /// Compares a config's stages with a framework's. With it there is `check`.
  std::function<Result<CheckOutcome>(const CheckArguments&)> check_port;
  /// Runs a ROS 2 node until a signal stops it. With it there is `ros`.
  std::function<Status(const RosArguments&)> run_ros_node;
};

/// That of this process. Whoever runs the program fills it in first.
Installation& installation();

/// Runs the command that `argv` names, or tells what is wrong. Returns the exit code.
int run_program(int argc, const char* const* argv);

/// The hooks by which a batch makes and loads what it needs.
io::BatchHooks loading_hooks(bool verbose);

}  // namespace sightline::cli
