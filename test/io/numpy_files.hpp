// The bytes of .npy and .npz files.
#pragma once

#include <zip.h>

#include <filesystem>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace sightline::test {

inline std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                       const std::string& fortran_order = "False") {
  const std::string header = "{'descr': '" + type + "', 'fortran_order': " + fortran_order +
                             ", 'shape': " + shape + ", }  \n";
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header +
         data;
}

/// Names and contents.
using ZipEntries = std::vector<std::pair<std::string, std::string>>;

inline std::filesystem::path write_zip(const std::filesystem::path& path, const ZipEntries& entries,
                                       int method = ZIP_CM_STORE) {
  std::filesystem::create_directories(path.parent_path());
  zip_t* const archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, content] : entries) {
    zip_source_t* const source = zip_source_buffer(archive, content.data(), content.size(), 0);
    zip_set_file_compression(archive, zip_file_add(archive, name.c_str(), source, 0), method, 0);
  }
  if (zip_close(archive) != 0) throw std::runtime_error("cannot write " + path.native());
  return path;
}

}  // namespace sightline::test
