// Results or labels on disk, in any format: one frame's file, or a folder with a file for each.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "sightline/io/box_table.hpp"

namespace sightline::cli {

class SavedBoxes {
 public:
  /// KITTI's .txt files need `calibration`, a file or folder. Without it, a folder named calib
  /// beside theirs serves.
  static Result<SavedBoxes> open(const std::filesystem::path& path,
                                 const std::optional<std::filesystem::path>& calibration);

  bool is_folder() const { return is_folder_; }
  /// By the frame's name.
  const std::map<std::string, std::filesystem::path>& files() const { return files_; }

  /// A single file serves whatever the frame is called.
  Result<std::filesystem::path> file_of(const std::string& frame) const;
  Result<io::BoxTable> read(const std::string& frame) const;

 private:
  Status list_folder();

  std::filesystem::path path_;
  std::optional<std::filesystem::path> calibration_;
  bool is_folder_ = false;
  std::map<std::string, std::filesystem::path> files_;
};

}  // namespace sightline::cli
