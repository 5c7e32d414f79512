// A folder that a run writes to.
#pragma once

#include <dirent.h>

#include <filesystem>
#include <memory>

#include "sightline/status.hpp"

namespace sightline::cli {

/// While it lives, other runs leave the folder's temporary files alone.
class OutputFolder {
 public:
  /// Makes the folder if need be, and fails unless it can be written. If no other run is using
  /// it, removes the temporary files that killed ones left.
  static Result<OutputFolder> open(const std::filesystem::path& path);

 private:
  struct Close {
    void operator()(DIR* folder) const { closedir(folder); }
  };

  std::unique_ptr<DIR, Close> folder_;
};

}  // namespace sightline::cli
