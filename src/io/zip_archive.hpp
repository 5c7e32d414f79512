// Reading a zip archive, through libzip. Messages give the cause; the caller says where.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "sightline/status.hpp"

struct zip;
struct zip_file;

namespace sightline::io {

/// One entry, read from its start on. Its archive must outlive it.
class ZipEntry {
 public:
  /// The bytes that the archive says it has, unpacked.
  std::size_t size() const { return size_; }
  Status read(void* destination, std::size_t bytes);
  /// Fails unless the entry ends here, with the right checksum.
  Status finish();

 private:
  friend class ZipArchive;
  ZipEntry(zip_file* file, std::size_t size);

  std::unique_ptr<zip_file, int (*)(zip_file*)> file_;
  std::size_t size_;
};

class ZipArchive {
 public:
  static Result<ZipArchive> open(const std::filesystem::path& path);

  std::int64_t size() const;
  std::string name(std::int64_t index) const;
  Result<ZipEntry> open_entry(std::int64_t index);

 private:
  explicit ZipArchive(zip* archive);

  std::unique_ptr<zip, void (*)(zip*)> archive_;
};

}  // namespace sightline::io
