// The name that a frame's input, calibration, labels and results share.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "io/file.hpp"

namespace sightline::io {

/// The file name without its extension. Only known ones go, since "1532402927.6479" is a stem too.
inline std::string frame_stem(const std::filesystem::path& path) {
  std::string name = path.filename();
  const std::string suffix = format_suffix(path);
  for (const std::string_view known :
       {".bin", ".pcd.bin", ".pcd", ".ply", ".npy", ".npz", ".csv", ".json", ".txt"}) {
    if (suffix == known) name.resize(name.size() - known.size());
  }
  return name;
}

}  // namespace sightline::io
