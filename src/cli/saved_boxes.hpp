// Results or labels on disk, in any format: one frame's file, or a folder with a file for each.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "cli/notes.hpp"
#include "sightline/config.hpp"
#include "sightline/io/box_table.hpp"

namespace sightline::cli {

/// What view and eval need to bring boxes into the frame of a run's own results.
struct FrameArguments {
  /// The run's config.
  std::optional<std::filesystem::path> config;
  /// For KITTI's .txt files: a file or folder. Without it, a folder named calib beside theirs
  /// serves.
  std::optional<std::filesystem::path> calibration;
  /// Makes the results a nuScenes submission.
  std::optional<std::filesystem::path> poses;

  /// The default one if there is no config.
  Result<PipelineConfig> load() const;
};

/// For KITTI's and nuScenes' formats, which hold boxes in the sensor's frame.
Result<io::BoxTable> in_model_frame(Result<io::BoxTable> table, const PipelineConfig& config);

class SavedBoxes {
 public:
  /// `config` and `notes` outlive the object.
  static Result<SavedBoxes> open(const std::filesystem::path& path, const FrameArguments& arguments,
                                 const PipelineConfig& config, Notes& notes);

  bool is_folder() const { return is_folder_; }
  /// By the frame's name.
  const std::map<std::string, std::filesystem::path>& files() const { return files_; }

  /// A single file serves whatever the frame is called.
  Result<std::filesystem::path> file_of(const std::string& frame) const;
  Result<io::BoxTable> read(const std::string& frame) const;

 private:
  Status list_folder();

  const PipelineConfig* config_ = nullptr;
  Notes* notes_ = nullptr;
  std::filesystem::path path_;
  std::optional<std::filesystem::path> calibration_;
  bool is_folder_ = false;
  std::map<std::string, std::filesystem::path> files_;
};

}  // namespace sightline::cli
