#include "cli/saved_boxes.hpp"

#include "cli/inputs.hpp"
#include "cli/paths.hpp"
#include "cli/shipped_configs.hpp"
#include "core/errors.hpp"
#include "io/file.hpp"
#include "io/frame_stem.hpp"
#include "io/text.hpp"
#include "sightline/io/kitti.hpp"

namespace sightline::cli {
namespace {

namespace fs = std::filesystem;

/// A run's nuScenes submission lies beside the tables that it was made from.
bool holds_one_frame(const fs::path& file) {
  const std::string suffix = io::format_suffix(file);
  const std::string name = file.filename();
  return !io::starts_with(name, ".") && name != kSubmissionName &&
         (suffix == ".csv" || suffix == ".json" || suffix == ".txt" || suffix == ".npy");
}

}  // namespace

Result<PipelineConfig> FrameArguments::load() const {
  if (!config) return PipelineConfig();
  const Result<fs::path> file = find_config(*config);
  SIGHTLINE_TRY(file.status());
  return load_config(*file);
}

Result<io::BoxTable> in_model_frame(Result<io::BoxTable> table, const PipelineConfig& config) {
  if (!table.ok()) return table;
  SIGHTLINE_TRY(apply_pose(config.preprocess.model_from_sensor, table->candidates.boxes));
  return table;
}

Result<SavedBoxes> SavedBoxes::open(const fs::path& path, const FrameArguments& arguments,
                                    const PipelineConfig& config, Notes& notes) {
  SavedBoxes saved;
  saved.config_ = &config;
  saved.notes_ = &notes;
  saved.path_ = path;
  saved.calibration_ = arguments.calibration;
  saved.is_folder_ = cli::is_folder(path);
  if (saved.is_folder_) {
    SIGHTLINE_TRY(saved.list_folder());
  } else {
    SIGHTLINE_TRY(prefixed(path.native(), io::file_bytes(path).status()));
    saved.files_[io::frame_stem(path)] = path;
  }
  const fs::path beside = (saved.is_folder_ ? path : path.parent_path()) / ".." / "calib";
  if (!saved.calibration_ && cli::is_folder(beside)) saved.calibration_ = beside;
  return saved;
}

Status SavedBoxes::list_folder() {
  const Result<std::vector<fs::path>> entries = folder_entries(path_);
  SIGHTLINE_TRY(entries.status());
  for (const fs::path& file : *entries) {
    if (!holds_one_frame(file) || cli::is_folder(file)) continue;
    const auto [earlier, is_new] = files_.emplace(io::frame_stem(file), file);
    if (is_new) continue;
    return invalid_argument("{}: {} and {} are of one frame, expected one format in a folder",
                            path_.native(), earlier->second.filename().native(),
                            file.filename().native());
  }
  if (!files_.empty()) return {};
  return invalid_argument("{}: the folder has no .csv, .json, .npy or KITTI .txt file",
                          path_.native());
}

Result<fs::path> SavedBoxes::file_of(const std::string& frame) const {
  if (!is_folder_) return path_;
  const auto found = files_.find(frame);
  if (found != files_.end()) return found->second;
  return invalid_argument("{}: there is no file for the frame {}, expected one such as {}.csv",
                          path_.native(), io::excerpt(frame), frame);
}

Result<io::BoxTable> SavedBoxes::read(const std::string& frame) const {
  const Result<fs::path> file = file_of(frame);
  SIGHTLINE_TRY(file.status());
  if (io::format_suffix(*file) != ".txt") {
    io::BoxTableOptions options;
    options.require_scores = false;
    Result<io::BoxTable> table = io::read_box_table(*file, options);
    if (table.ok()) notes_->add_losses(*file, *table);
    return table;
  }
  if (!calibration_) {
    return invalid_argument("{}: KITTI labels are in the camera's frame, so give --calib",
                            file->native());
  }
  const Result<KittiCamera> camera = io::load_kitti_camera(*calibration_, io::frame_stem(*file));
  SIGHTLINE_TRY(camera.status());
  return in_model_frame(io::read_kitti_labels(*file, *camera), *config_);
}

}  // namespace sightline::cli
