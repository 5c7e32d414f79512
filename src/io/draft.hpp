// How a file is replaced whole or not at all. Messages give the cause, without the path.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

#include "sightline/status.hpp"

namespace sightline::io {

/// A hidden file beside the real one. It is removed after a failure, or unless it is published.
class Draft {
 public:
  Draft() = default;
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { discard(); }

  /// `action` completes "cannot ..." in a failure's message.
  Status open(const std::filesystem::path& folder, std::string_view action = "write");
  Status append(std::string_view text);
  /// Appends `ending`, and takes the place of `path`.
  Status publish(std::string_view ending, const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }

 private:
  Status give_up(std::string_view action = "write");
  void discard();

  std::filesystem::path path_;
  std::FILE* file_ = nullptr;
  bool exists_ = false;
};

}  // namespace sightline::io
