#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "cli/commands.hpp"

namespace sightline::cli {

void RuntimeArguments::apply_to(RuntimeConfig& runtime) const {
  runtime.backend = backend.value_or(runtime.backend);
  runtime.strategy = strategy.value_or(runtime.strategy);
  runtime.threads = threads.value_or(runtime.threads);
}

Result<Context> make_context(const RuntimeConfig& runtime, bool verbose, bool warns) {
  ContextOptions options;
  options.backend = runtime.backend;
  options.threads = runtime.threads;
  options.logger = std::make_shared<spdlog::logger>(
      "sightline", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  options.logger->set_pattern("%l: %v");
  const spdlog::level::level_enum usual = warns ? spdlog::level::warn : spdlog::level::err;
  options.logger->set_level(verbose ? spdlog::level::debug : usual);
  return Context::create(options);
}

}  // namespace sightline::cli
