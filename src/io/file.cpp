#include "io/file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "io/text.hpp"

namespace sightline::io {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

Status cannot(std::string_view action, const std::error_code& cause) {
  return failure(StatusCode::kIoFailure, "cannot {}: {}", action, cause.message());
}

std::error_code last_error() { return {errno, std::generic_category()}; }

/// A new hidden file in a folder, which is removed again unless it is given its real name.
class Draft {
 public:
  explicit Draft(const fs::path& folder) {
    for (int attempt = 0; !file_ && (attempt == 0 || errno == EEXIST); ++attempt) {
      path_ = folder / fmt::format(".sightline-{}-{}.tmp", getpid(), attempt);
      file_.reset(std::fopen(path_.c_str(), "wbxe"));
    }
    exists_ = file_ != nullptr;
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (exists_) std::remove(path_.c_str());
  }

  bool exists() const { return exists_; }
  const fs::path& path() const { return path_; }

  /// Leaves the cause of a failure in errno.
  bool publish(std::string_view content, const fs::path& path) {
    const bool written =
        content.empty() || std::fwrite(content.data(), content.size(), 1, file_.get()) == 1;
    if (!written || std::fclose(file_.release()) != 0) return false;
    exists_ = std::rename(path_.c_str(), path.c_str()) != 0;
    return !exists_;
  }

 private:
  fs::path path_;
  File file_;
  bool exists_ = false;
};

}  // namespace

std::string format_suffix(const fs::path& path) {
  const fs::path name = lower_case(path.filename().native());
  return ends_with(name.native(), ".pcd.bin") ? ".pcd.bin" : name.extension().native();
}

Result<std::int64_t> file_bytes(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t bytes = fs::file_size(path, error);
  if (error == std::errc::not_supported) {
    return failure(StatusCode::kIoFailure, "cannot read: not a regular file");
  }
  if (error) return cannot("read", error);
  return static_cast<std::int64_t>(bytes);
}

Status read_bytes(const fs::path& path, void* destination, std::int64_t bytes) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) return cannot("read", last_error());
  if (bytes == 0 || std::fread(destination, bytes, 1, file.get()) == 1) return {};
  if (std::ferror(file.get()) != 0) return cannot("read", last_error());
  return failure(StatusCode::kIoFailure, "cannot read: it ended before its {} bytes", bytes);
}

Result<std::string> read_file(const fs::path& path, std::int64_t most_bytes) {
  const Result<std::int64_t> bytes = file_bytes(path);
  if (!bytes.ok()) return bytes.status();
  if (*bytes > most_bytes) {
    return invalid_argument("size is {} bytes, expected at most {} ({} MiB)", *bytes, most_bytes,
                            most_bytes >> 20);
  }
  std::string content(*bytes, '\0');
  SIGHTLINE_TRY(read_bytes(path, content.data(), *bytes));
  return content;
}

Status write_file(const fs::path& path, std::string_view content) {
  Draft draft(path.parent_path());
  if (!draft.exists() || !draft.publish(content, path)) return cannot("write", last_error());
  return {};
}

Status undo_on_failure(const fs::path& path, const std::function<Status()>& change) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) {
    Status status = catch_out_of_memory(change);
    if (!status.ok() && fs::is_regular_file(path, error)) fs::remove(path, error);
    return status;
  }
  // A copy, so that the file keeps its place if the process is killed meanwhile.
  Draft earlier(path.parent_path());
  if (!earlier.exists()) return prefixed(path.native(), cannot("write", last_error()));
  if (!fs::copy_file(path, earlier.path(), fs::copy_options::overwrite_existing, error)) {
    return prefixed(path.native(), cannot("keep a copy of the earlier file", error));
  }
  fs::last_write_time(earlier.path(), fs::last_write_time(path, error), error);
  Status status = catch_out_of_memory(change);
  if (!status.ok()) earlier.publish({}, path);
  return status;
}

Status make_writable_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) return cannot("make the folder", error);
  const Draft probe(folder);
  return probe.exists() ? Status() : cannot("write in the folder", last_error());
}

}  // namespace sightline::io
