// The commands that look at saved results.
#pragma once

#include <functional>

#include "cli/commands.hpp"
#include "cli/options.hpp"

namespace sightline::cli {

/// If the command line names one of these commands, parsing it sets `chosen`, which runs it.
void add_review_commands(CLI::App& app, std::function<ExitCode()>& chosen);

}  // namespace sightline::cli
