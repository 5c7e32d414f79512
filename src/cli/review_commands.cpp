#include "cli/review_commands.hpp"

namespace sightline::cli {

void add_review_commands(CLI::App& /*app*/, std::function<ExitCode()>& /*chosen*/) {}

}  // namespace sightline::cli
