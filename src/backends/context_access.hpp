// The parts of a Context that only the library sees.
#pragma once

#include <memory>

#include "core/logger.hpp"
#include "core/thread_pool.hpp"
#include "kernels/common/backend.hpp"
#include "sightline/context.hpp"

namespace sightline {

struct Context::State {
  explicit State(const ContextOptions& options)
      : logger(options.logger), threads(options.threads) {}

  Logger logger;
  ThreadPool threads;
  std::unique_ptr<Backend> backend;
};

struct ContextAccess {
  static auto& state(const Context& context) { return *context.state_; }

  /// A context whose back end is `make_backend(thread_pool)`, which may fail.
  template <class MakeBackend>
  static Result<Context> make(const ContextOptions& options, const MakeBackend& make_backend) {
    auto state = std::make_shared<Context::State>(options);
    Result<std::unique_ptr<Backend>> backend(make_backend(state->threads));
    if (!backend.ok()) return backend.status();
    state->backend = *std::move(backend);
    return Context(std::move(state));
  }
};

inline Backend& backend_of(const Context& context) {
  return *ContextAccess::state(context).backend;
}
inline ThreadPool& threads_of(const Context& context) {
  return ContextAccess::state(context).threads;
}
inline const Logger& logger_of(const Context& context) {
  return ContextAccess::state(context).logger;
}

}  // namespace sightline
