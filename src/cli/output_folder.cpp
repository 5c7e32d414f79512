#include "cli/output_folder.hpp"

#include <sys/file.h>
#include <unistd.h>

#include "io/file.hpp"
#include "io/text.hpp"

namespace sightline::cli {

Result<OutputFolder> OutputFolder::open(const std::filesystem::path& path) {
  OutputFolder opened;
  std::error_code ignored;  // The probe at the end names the cause.
  std::filesystem::create_directories(path, ignored);
  opened.folder_.reset(opendir(path.c_str()));
  if (DIR* const folder = opened.folder_.get()) {
    const int descriptor = dirfd(folder);
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) {
      while (const dirent* entry = readdir(folder)) {
        const std::string_view name = entry->d_name;
        const bool is_draft = io::starts_with(name, ".sightline-") && io::ends_with(name, ".tmp");
        if (is_draft) unlinkat(descriptor, entry->d_name, 0);
      }
    }
    flock(descriptor, LOCK_SH);
  }
  SIGHTLINE_TRY(prefixed(path.native(), io::make_writable_folder(path)));
  return opened;
}

}  // namespace sightline::cli
