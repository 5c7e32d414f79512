#include "cli/paths.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace sightline::cli {

namespace fs = std::filesystem;

bool is_folder(const fs::path& path) {
  std::error_code ignored;  // A path that cannot be looked at fails with its cause when it is read.
  return fs::is_directory(path, ignored);
}

fs::path resolved(const fs::path& path) {
  std::error_code error;
  fs::path absolute = fs::absolute(path, error);
  // The second pass follows links that a missing folder and ".." hid from the first.
  const fs::path real = fs::weakly_canonical(fs::weakly_canonical(absolute, error), error);
  if (real.empty()) return absolute;
  return real.has_filename() ? real : real.parent_path();
}

Result<std::vector<fs::path>> folder_entries(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  if (error) {
    return failure(StatusCode::kIoFailure, "{}: cannot list the folder: {}", folder.native(),
                   error.message());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

}  // namespace sightline::cli
