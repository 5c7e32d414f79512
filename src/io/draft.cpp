#include "io/draft.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "core/errors.hpp"

namespace sightline::io {

Status Draft::open(const std::filesystem::path& folder, std::string_view action) {
  for (int attempt = 0; file_ == nullptr && (attempt == 0 || errno == EEXIST); ++attempt) {
    path_ = folder / fmt::format(".sightline-{}-{}.tmp", getpid(), attempt);
    file_ = std::fopen(path_.c_str(), "wbxe");
  }
  exists_ = file_ != nullptr;
  return exists_ ? Status() : give_up(action);
}

Status Draft::append(std::string_view text) {
  if (file_ == nullptr) return invalid_argument("the writer has finished or failed before");
  return text.empty() || std::fwrite(text.data(), text.size(), 1, file_) == 1 ? Status()
                                                                              : give_up();
}

Status Draft::publish(std::string_view ending, const std::filesystem::path& path) {
  SIGHTLINE_TRY(append(ending));
  if (std::fclose(std::exchange(file_, nullptr)) != 0 ||
      std::rename(path_.c_str(), path.c_str()) != 0) {
    return give_up();
  }
  exists_ = false;
  return {};
}

Status Draft::give_up(std::string_view action) {
  const std::error_code cause(errno, std::generic_category());
  discard();
  return failure(StatusCode::kIoFailure, "cannot {}: {}", action, cause.message());
}

void Draft::discard() {
  if (file_ != nullptr) std::fclose(std::exchange(file_, nullptr));
  if (std::exchange(exists_, false)) std::remove(path_.c_str());
}

}  // namespace sightline::io
