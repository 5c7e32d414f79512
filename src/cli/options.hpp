// Commands, and options whose values are checked as they are read. CLI11 is slow to compile, so
// only main.cpp and the files that declare options include this.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "cli/commands.hpp"
#include "core/errors.hpp"
#include "io/text.hpp"

namespace sightline::cli {

/// Runs `take` on each value of an option. A failure that it returns is bad usage.
template <class Take>
CLI::Option* add_checked(CLI::App& command, const std::string& name, const std::string& help,
                         Take take) {
  const auto callback = [name, take](const CLI::results_t& values) {
    for (const std::string& value : values) {
      const Status status = value.empty() ? invalid_argument("the value is empty") : take(value);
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
  if (const std::optional<double> value = io::parse_number<double>(text)) return *value;
  return invalid_argument("the value is {}, expected a number", io::excerpt(text));
}

template <class T>
auto as_count(T least, T most) {
  return [=](const std::string& text) -> Result<T> {
    const std::optional<T> value = io::parse_number<T>(text);
    if (value && *value >= least && *value <= most) return *value;
    return invalid_argument("the value is {}, expected a whole number from {} to {}",
                            io::excerpt(text), least, most);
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
      return invalid_argument("the value is {}, expected {}", io::excerpt(text), form);
    }
    const auto value = parse(text.substr(equals + 1));
    if (value.ok()) store(text.substr(0, equals), *value);
    return value.status();
  };
  repeatable(add_checked(command, name, help, take), form);
}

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
Command add_nms(CLI::App& app);
Command add_info(CLI::App& app);
Command add_view(CLI::App& app);
Command add_eval(CLI::App& app);

}  // namespace sightline::cli
