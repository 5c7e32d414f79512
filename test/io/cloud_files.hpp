// The bytes of PCD files.
#pragma once

#include <lzf.h>

#include <cstdint>
#include <string>

namespace sightline::test {

/// The values side by side, as they lie in memory.
template <class... Values>
std::string packed(Values... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof(values)) + ...);
}

/// `layout` is the lines from FIELDS to COUNT.
inline std::string pcd(const std::string& layout, std::int64_t points, const std::string& encoding,
                       const std::string& data) {
  const std::string count = std::to_string(points);
  return "# .PCD v0.7\nVERSION 0.7\n" + layout + "\nWIDTH " + count +
         "\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS " + count + "\nDATA " + encoding + "\n" +
         data;
}

/// The data of a binary_compressed file.
inline std::string lzf_block(const std::string& planes) {
  const auto size = static_cast<std::uint32_t>(planes.size());
  std::string block(size + size / 16 + 64, '\0');
  const std::uint32_t length =
      lzf_compress(planes.data(), size, block.data(), static_cast<unsigned>(block.size()));
  return packed(length, size) + block.substr(0, length);
}

}  // namespace sightline::test
