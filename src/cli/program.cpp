// The program: it parses the command line, and runs the command or tells what is wrong.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <vector>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/installation.hpp"
#include "cli/options.hpp"

namespace sightline::cli {
namespace {

constexpr const char* kMainFooter = R"(Examples:
  sightline run geometric scans/ --out results --picture
  sightline nms boxes.csv --metric iou_bev --threshold 0.1
  sightline info scans/000008.bin

'sightline COMMAND --help' describes a command. The exit code is 0, or 1 for bad
input or a failed frame, or 2 for bad usage.)";

/// "run, nms and info".
std::string command_names(const CLI::App& app) {
  const std::vector<const CLI::App*> commands = app.get_subcommands({});
  std::string names;
  for (const CLI::App* command : commands) {
    if (!names.empty()) names += command == commands.back() ? " and " : ", ";
    names += command->get_name();
  }
  return names;
}

ExitCode report_bad_usage(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> commands = app.get_subcommands();
  const std::vector<std::string> unknown = app.remaining(true);
  std::string message = error.what();
  if (!unknown.empty()) {
    message = fmt::format("unexpected {} {}", commands.empty() ? "command" : "argument",
                          io::excerpt(unknown.front()));
  }
  if (commands.empty() && !unknown.empty() && unknown.front() == "replay") {
    message =
        "replay comes with the `sightline` command of the Python package: pip install "
        "'sightline3d[bags]'";
  } else if (commands.empty() && !unknown.empty() &&
             (unknown.front() == "import" || unknown.front() == "check" ||
              unknown.front() == "ros")) {
    message = unknown.front() +
              " comes with the `sightline` command of the Python package: pip install sightline3d";
  } else if (commands.empty()) {
    message = fmt::format("{}; the commands are {}",
                          unknown.empty() ? "a command is required" : message, command_names(app));
  }
  tell(fmt::format("error: {}\nSee 'sightline {}--help'.", message,
                   commands.empty() ? "" : commands.front()->get_name() + " "));
  return ExitCode::kBadUsage;
}

ExitCode parse_and_run(int argc, const char* const* argv) {
  CLI::App app("Sightline: 3D boxes from lidar clouds, with exact and fast suppression.",
               "sightline");
  app.footer(kMainFooter)->require_subcommand(1);
  app.set_version_flag("--version", fmt::format("sightline {}", version()));
  app.get_formatter()->column_width(32);
  std::vector commands{add_run(app),  add_nms(app),  add_info(app),
                       add_view(app), add_eval(app), add_tune(app)};
  if (installation().load_bag_reader) commands.push_back(add_replay(app));
  if (installation().import_config) commands.push_back(add_import(app));
  if (installation().check_port) commands.push_back(add_check(app));
  std::vector<const char*> words(argv, argv + argc);
  if (installation().run_ros_node) commands.push_back(add_ros(app, words));
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& request) {  // --help or --version
    app.exit(request);
    return ExitCode::kSuccess;
  } catch (const CLI::ParseError& error) {
    return report_bad_usage(app, error);
  }
  const auto is_named = [](const Command& command) { return command.options->parsed(); };
  return std::find_if(commands.begin(), commands.end(), is_named)->run();
}

}  // namespace

Installation& installation() {
  static Installation of_process;
  return of_process;
}

int run_program(int argc, const char* const* argv) {
  // Some builds of ONNX Runtime would otherwise send reports to their makers.
  setenv("ORT_DISABLE_TELEMETRY", "1", /*overwrite=*/0);
  try {
    return static_cast<int>(parse_and_run(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return static_cast<int>(ExitCode::kBadInput);
  }
}

}  // namespace sightline::cli
