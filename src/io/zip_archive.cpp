#include "io/zip_archive.hpp"

#include <zip.h>

#include "core/errors.hpp"
#include "io/file.hpp"

namespace sightline::io {
namespace {

Status zip_failure(zip_error_t* error) {
  const char* const cause = zip_error_strerror(error);
  switch (zip_error_code_zip(error)) {
    case ZIP_ER_MEMORY:
      return failure(StatusCode::kOutOfMemory, "out of memory");
    case ZIP_ER_OPEN:
    case ZIP_ER_READ:
      return failure(StatusCode::kIoFailure, "cannot read: {}", cause);
    case ZIP_ER_NOZIP:
      return invalid_argument("it is truncated, or is no zip archive");
    case ZIP_ER_COMPNOTSUPP:
    case ZIP_ER_ENCRNOTSUPP:
    case ZIP_ER_NOPASSWD:
      return failure(StatusCode::kUnsupported, "cannot unpack: {}", cause);
    default:
      return invalid_argument("it is damaged: {}", cause);
  }
}

}  // namespace

ZipEntry::ZipEntry(zip_file* file, std::size_t size) : file_(file, zip_fclose), size_(size) {}

Status ZipEntry::read(void* destination, std::size_t bytes) {
  for (auto* next = static_cast<char*>(destination); bytes != 0;) {
    const zip_int64_t count = zip_fread(file_.get(), next, bytes);
    if (count < 0) return zip_failure(zip_file_get_error(file_.get()));
    if (count == 0) return invalid_argument("it is damaged: it ends before its {} bytes", size_);
    next += count;
    bytes -= count;
  }
  return {};
}

Status ZipEntry::finish() {
  char beyond = 0;
  const zip_int64_t count = zip_fread(file_.get(), &beyond, 1);
  if (count < 0) return zip_failure(zip_file_get_error(file_.get()));
  return count == 0 ? Status() : invalid_argument("it is damaged: it goes on past {} bytes", size_);
}

ZipArchive::ZipArchive(zip* archive) : archive_(archive, zip_discard) {}

Result<ZipArchive> ZipArchive::open(const std::filesystem::path& path) {
  SIGHTLINE_TRY(file_bytes(path).status());
  int code = 0;
  if (zip_t* const archive = zip_open(path.c_str(), ZIP_RDONLY, &code)) return ZipArchive(archive);
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::unique_ptr<zip_error_t, void (*)(zip_error_t*)> release(&error, zip_error_fini);
  return zip_failure(&error);
}

std::int64_t ZipArchive::size() const { return zip_get_num_entries(archive_.get(), 0); }

std::string ZipArchive::name(std::int64_t index) const {
  const char* const name = zip_get_name(archive_.get(), index, 0);
  return name == nullptr ? "" : name;
}

Result<ZipEntry> ZipArchive::open_entry(std::int64_t index) {
  zip_stat_t facts;
  if (zip_stat_index(archive_.get(), index, 0, &facts) == 0) {
    zip_file_t* const file = zip_fopen_index(archive_.get(), index, 0);
    if (file != nullptr) return ZipEntry(file, facts.size);
  }
  return zip_failure(zip_get_error(archive_.get()));
}

}  // namespace sightline::io
