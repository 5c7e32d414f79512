// Reading a network's saved output. docs/file-formats.md describes the format.
//
// head_options.hpp says what the values mean. Any threads may read files, or one TensorFile, at
// once.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "sightline/export.hpp"
#include "sightline/head_tensors.hpp"
#include "sightline/status.hpp"

namespace sightline::io {

/// The arrays that are read, together, before any compression. More is refused before it is read.
inline constexpr std::int64_t kMaxTensorFileBytes = std::int64_t{256} << 20;
inline constexpr std::int64_t kMaxTensorFileEntries = 1024;

struct TensorFileOptions {
  /// The arrays to read, such as HeadDecoder::tensor_names(). Each must be there and hold numbers,
  /// and no other entry is looked at. If it is empty, every array of numbers is read.
  std::vector<std::string> names;
};

/// Owns the arrays of one file. Moving it keeps their views valid.
class TensorFile {
 public:
  SIGHTLINE_API TensorFile(TensorFile&& other) noexcept;
  SIGHTLINE_API TensorFile& operator=(TensorFile&& other) noexcept;
  SIGHTLINE_API ~TensorFile();

  /// On the host, in the file's order. float64 is rounded to float32; other types are as saved.
  SIGHTLINE_API const HeadTensors& tensors() const;
  /// The names of the file's other entries.
  SIGHTLINE_API const std::vector<std::string>& skipped() const;

 private:
  friend Result<TensorFile> read_tensors(const std::filesystem::path&, const TensorFileOptions&);
  class Impl;
  explicit TensorFile(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

/// Reads an .npz file, as numpy.savez and numpy.savez_compressed write it. A failure's message
/// starts with the path.
SIGHTLINE_API Result<TensorFile> read_tensors(const std::filesystem::path& path,
                                              const TensorFileOptions& options = {});

}  // namespace sightline::io
