// Results or labels on disk, in any format that Sightline reads, and the frame that they lie in.
//
// Units and axes are those of boxes.hpp. Any threads may call the functions at once.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sightline/export.hpp"
#include "sightline/frame_context.hpp"
#include "sightline/io/box_table.hpp"
#include "sightline/io/kitti.hpp"
#include "sightline/io/picture.hpp"
#include "sightline/output.hpp"
#include "sightline/status.hpp"

namespace sightline {
struct PipelineConfig;
}  // namespace sightline

namespace sightline::io {

/// What scoring and drawing need to know of the detector that boxes came from.
struct DetectorFacts {
  /// Takes the sensor's frame into that of the boxes.
  Pose model_from_sensor;
  /// The classes that it can give. Empty for any.
  std::vector<std::string> classes = {};
  /// The frame of its results on disk. Once they are read, `model_from_sensor` is the identity for
  /// the sensor's frame. Those in the world's cannot be moved, or compared with labels.
  OutputFrame output = OutputFrame::kModel;
};

/// Its classes are those of the head, after relabelling, and its pose is the model's.
SIGHTLINE_API Result<DetectorFacts> detector_facts(const PipelineConfig& config);

/// The file of the config that a run stored with these results: its output folder, a bag's folder
/// or the candidates in that, or a file in one of them. Unset for any other path.
SIGHTLINE_API Result<std::optional<std::filesystem::path>> find_stored_config(
    const std::filesystem::path& results);

/// A table and where it came from.
struct SavedBoxes {
  BoxTable table;
  /// Unset if nothing is known, as of a table of labels. The boxes are then in the sensor's frame.
  std::optional<DetectorFacts> detector = std::nullopt;
  /// Whether it is known to hold many frames, as KITTI's tracking labels do. Its int64 extra
  /// "frame" numbers them. A table that has several values there counts as such in any case.
  bool is_sequence = false;
  /// In place of the table, for the protocol "kitti" of evaluate(), which alone takes it.
  std::optional<KittiFrame> kitti = std::nullopt;

  Pose model_from_sensor() const { return detector ? detector->model_from_sensor : Pose(); }
};

/// Moves the boxes into a model's frame, from the one that they are in. A failure changes nothing.
SIGHTLINE_API Status move_to_model(const Pose& model_from_sensor, SavedBoxes& boxes);

struct SavedBoxOptions {
  /// For results, in place of the config that is stored beside them. It is refused if that one has
  /// another model_from_sensor.
  std::optional<DetectorFacts> detector;
  /// For KITTI's .txt files: a file or a folder. Without it, a folder named calib beside theirs
  /// serves.
  std::optional<std::filesystem::path> calibration;
  /// A table of poses with sample tokens. It makes the results a nuScenes submission.
  std::optional<std::filesystem::path> poses;
  /// Reads the object benchmark's files into SavedBoxes::kitti. evaluate() sets it by its protocol.
  bool keep_kitti_lines = false;
};

/// All of a .csv, .json, .npy or .txt file. Boxes without scores get a score of 1. Results come
/// in their model's frame, also from KITTI's format, which holds them in the camera's.
SIGHTLINE_API Result<SavedBoxes> read_saved_file(const std::filesystem::path& file,
                                                 const SavedBoxOptions& options = {});

/// The boxes of `frame`, which is an input's path or name. `saved` is such a file, whatever its
/// name; a folder with one for each frame; or with options.poses a submission. Of a sequence it
/// gives the frame whose number is that name, or else frame 0. It fails if the frame failed in its
/// run.
SIGHTLINE_API Result<SavedBoxes> read_saved_boxes(const std::filesystem::path& saved,
                                                  const std::filesystem::path& frame,
                                                  const SavedBoxOptions& options = {});

/// Results and labels in the results' frame, into which the scene's points will be moved too.
SIGHTLINE_API Result<Scene> review_scene(const SavedBoxes& results, SavedBoxes labels = {});

}  // namespace sightline::io
