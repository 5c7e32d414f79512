// Logging to the host's spdlog logger, without spdlog's headers.
#pragma once

#include <fmt/core.h>

#include <memory>
#include <string_view>
#include <utility>

namespace spdlog {
class logger;
}

namespace sightline {

/// A message below the logger's level, or with no logger, is not even formatted.
class Logger {
 public:
  explicit Logger(std::shared_ptr<spdlog::logger> sink = nullptr) : sink_(std::move(sink)) {}

  template <class... Args>
  void debug(fmt::format_string<Args...> format, Args&&... args) const {
    if (sink_) write(Level::kDebug, format, fmt::make_format_args(args...));
  }

  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) const {
    if (sink_) write(Level::kWarning, format, fmt::make_format_args(args...));
  }

 private:
  enum class Level { kDebug, kWarning };
  void write(Level level, fmt::string_view format, fmt::format_args args) const;

  std::shared_ptr<spdlog::logger> sink_;
};

}  // namespace sightline
