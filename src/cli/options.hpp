// Commands, and options whose values are checked as they are read. CLI11 is slow to compile, so
// only program.cpp and the files that declare options include this.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.hpp"
#include "cli/number_text.hpp"
#include "sightline/io/evaluation.hpp"
#include "sightline/io/frame_source.hpp"
#include "sightline/io/messages.hpp"

namespace sightline::cli {

/// The failure for an option's value that is not what `rule` says.
inline Status bad_value(std::string_view text, const std::string& rule) {
  return {StatusCode::kInvalidArgument, "the value is " + io::excerpt(text) + ", expected " + rule};
}

/// Runs `take` on each value of an option. A failure that it returns is bad usage.
template <class Take>
CLI::Option* add_checked(CLI::App& command, const std::string& name, const std::string& help,
                         Take take) {
  const auto callback = [name, take](const CLI::results_t& values) {
    for (const std::string& value : values) {
      if (value.empty()) throw CLI::ValidationError(name, "the value is empty");
      const Status status = take(value);
      if (!status.ok()) throw CLI::ValidationError(name, status.message());
    }
    return true;
  };
  return command.add_option(name, callback, help);
}

/// An option that `parse`, which returns a Result, turns into the value of `target`.
template <class Target, class Parse>
CLI::Option* add_parsed(CLI::App& command, const std::string& name, Target& target, Parse parse,
                        const std::string& help) {
  return add_checked(command, name, help, [&target, parse](const std::string& text) {
    const auto value = parse(text);
    if (value.ok()) target = *value;
    return value.status();
  });
}

inline Result<std::string> as_text(const std::string& text) { return text; }

inline Result<double> as_number(const std::string& text) {
  if (const std::optional<double> value = parse_number<double>(text)) return *value;
  return bad_value(text, "a number");
}

template <class T>
auto as_count(T least, T most) {
  return [=](const std::string& text) -> Result<T> {
    const std::optional<T> value = parse_number<T>(text);
    if (value && *value >= least && *value <= most) return *value;
    return bad_value(
        text, "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  };
}

inline void repeatable(CLI::Option* option, const std::string& value_name) {
  option->type_name(value_name)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

/// A repeatable option CLASS=VALUE, written as `form`. Calls store(class, what `parse` gives).
template <class Parse, class Store>
void add_by_class(CLI::App& command, const std::string& name, const std::string& form, Parse parse,
                  const std::string& help, Store store) {
  const auto take = [=](const std::string& text) {
    const std::size_t equals = text.rfind('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == text.size()) {
      return bad_value(text, form);
    }
    const auto value = parse(text.substr(equals + 1));
    if (value.ok()) store(text.substr(0, equals), *value);
    return value.status();
  };
  repeatable(add_checked(command, name, help, take), form);
}

inline void add_set_option(CLI::App& command, std::vector<std::string>& overrides) {
  repeatable(add_checked(command, "--set",
                         "Replace a config value, such as nms.0.threshold=0.2; repeatable",
                         [&](const std::string& text) {
                           overrides.push_back(text);
                           return text.find('=') == std::string::npos ? bad_value(text, "KEY=VALUE")
                                                                      : Status();
                         }),
             "KEY=VALUE");
}

inline Result<std::string> as_backend(const std::string& name) {
  for (const char* known : {"cpu", "cuda", "ascend", "ascend-emulator"}) {
    if (name == known) return name;
  }
  return bad_value(name, "cpu, cuda, ascend or ascend-emulator");
}

inline void add_runtime_options(CLI::App& command, RuntimeArguments& runtime) {
  command.option_defaults()->group("How it runs (the results are the same)");
  add_parsed(command, "--backend", runtime.backend, as_backend,
             "cpu (default), cuda, ascend or ascend-emulator; see 'sightline info'")
      ->type_name("B");
  add_parsed(command, "--strategy", runtime.strategy, parse_strategy,
             "How NMS works: auto (default), mask or grid")
      ->type_name("S");
  add_parsed(command, "--threads", runtime.threads, as_count(1, kMaxThreads),
             "Threads to use (default 1)")
      ->type_name("N");
  command.add_flag("-v,--verbose", runtime.verbose, "Log at debug level, which shows each tiling");
}

/// The protocol and its rules of matching.
void add_scoring_options(CLI::App& command, io::EvaluationOptions& rules);

/// How bags are read.
void add_bag_options(CLI::App& command, io::BagOptions& bags);

struct Command {
  const CLI::App* options;
  /// Owns the arguments that parsing fills.
  std::function<ExitCode()> run;
};

template <class Arguments>
Command make_command(CLI::App& options, void (*add_options)(CLI::App&, Arguments&),
                     ExitCode (*run)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  add_options(options, *arguments);
  return {&options, [arguments, run] { return run(*arguments); }};
}

Command add_run(CLI::App& app);
Command add_replay(CLI::App& app);
Command add_import(CLI::App& app);
Command add_check(CLI::App& app);
/// If `words` name this command, those that are for ROS are taken out of them.
Command add_ros(CLI::App& app, std::vector<const char*>& words);
Command add_nms(CLI::App& app);
Command add_info(CLI::App& app);
Command add_view(CLI::App& app);
Command add_eval(CLI::App& app);
Command add_tune(CLI::App& app);

}  // namespace sightline::cli
