// `sightline ros`. The node is in the Python package, since it runs on rclpy.
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/console.hpp"
#include "cli/installation.hpp"
#include "cli/options.hpp"
#include "cli/shipped_configs.hpp"

namespace sightline::cli {
namespace {

constexpr const char* kRosFooter =
    R"(It publishes /sightline/detections, /sightline/markers and /diagnostics. The keys
of head, nms, fusion, relabel, tracker and output are its parameters. All from
--ros-args up to -- or the end goes to ROS. Ctrl-C stops it.

Examples:
  sightline ros geometric --topic /velodyne_points
  sightline ros rig.yaml --set 'tracker={}' --ros-args -p use_sim_time:=true)";

struct RosCommand : RosArguments {
  RuntimeArguments runtime;
};

Result<double> as_wait(const std::string& text) {
  const std::optional<double> seconds = parse_number<double>(text);
  if (seconds && *seconds > 0 && *seconds <= 10) return *seconds;
  return bad_value(text, "seconds above 0 and up to 10");
}

void add_ros_options(CLI::App& command, RosCommand& arguments) {
  command.footer(kRosFooter);
  add_parsed(command, "CONFIG", arguments.config, as_text, "A YAML file, or a shipped config")
      ->required();
  add_bag_options(command, arguments.graph);
  command.get_option("--topic")->description(
      "The clouds' topic (default points). Repeat it to merge sensors,\n"
      "and write NAME=TOPIC to name one");
  add_parsed(command, "--wait", arguments.wait, as_wait,
             "How long a frame waits for a sensor, and then for TF (default 0.1)")
      ->type_name("SECONDS");
  add_parsed(command, "--model-dir", arguments.model_dir, as_text,
             "The folder of the network's files (default: the config's)")
      ->type_name("DIR");
  add_set_option(command, arguments.overrides);
  command.add_flag("--ros-args", "Remappings, parameters and ROS's other arguments follow");
  add_runtime_options(command, arguments.runtime);
  command.remove_option(command.get_option("--verbose"));
}

/// Moves each run from --ros-args up to -- or the end out of `words`.
std::vector<std::string> take_ros_words(std::vector<const char*>& words) {
  std::vector<std::string> taken;
  std::vector<const char*> left;
  bool is_for_ros = false;
  for (const char* const word : words) {
    is_for_ros = is_for_ros || std::string_view(word) == "--ros-args";
    if (is_for_ros) {
      taken.emplace_back(word);
    } else {
      left.push_back(word);
    }
    is_for_ros = is_for_ros && std::string_view(word) != "--";
  }
  words = std::move(left);
  return taken;
}

/// The package makes its Pipeline from the config's text, so all options become overrides.
Status run_node(RosCommand& arguments) {
  std::vector<std::string>& overrides = arguments.overrides;
  const auto add = [&](const std::string& key, std::string_view value) {
    overrides.push_back(("runtime." + key + "=").append(value));
  };
  const RuntimeArguments& runtime = arguments.runtime;
  if (runtime.backend) add("backend", *runtime.backend);
  if (runtime.strategy) add("strategy", to_string(*runtime.strategy));
  if (runtime.threads) add("threads", std::to_string(*runtime.threads));
  const Result<std::filesystem::path> file = find_config(arguments.config);
  if (!file.ok()) return file.status();
  const Result<PipelineConfig> config = load_config(*file, overrides);
  if (!config.ok()) return config.status();
  const Result<std::vector<std::string>> topics = io::topic_overrides(*config, arguments.graph);
  if (!topics.ok()) return topics.status();
  overrides.insert(overrides.end(), topics->begin(), topics->end());
  return installation().run_ros_node(arguments);
}

}  // namespace

Command add_ros(CLI::App& app, std::vector<const char*>& words) {
  CLI::App& command = *app.add_subcommand("ros", "Run a config as a ROS 2 node");
  const auto arguments = std::make_shared<RosCommand>();
  if (words.size() > 1 && words[1] == command.get_name()) {
    arguments->ros_words = take_ros_words(words);
  }
  add_ros_options(command, *arguments);
  return {&command, [arguments] {
            const Status status = run_node(*arguments);
            return status.ok() ? ExitCode::kSuccess : fail(status);
          }};
}

}  // namespace sightline::cli
