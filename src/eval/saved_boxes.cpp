// Reading a file, a folder or a submission, each in the frame of the run that wrote it.
#include "sightline/io/saved_boxes.hpp"

#include <memory>
#include <utility>
#include <vector>

#include "batch/job.hpp"
#include "core/errors.hpp"
#include "core/pose_rule.hpp"
#include "eval/frame_set.hpp"
#include "io/boxes/csv_table.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "sightline/io/files.hpp"
#include "sightline/io/kitti.hpp"
#include "sightline/io/nuscenes.hpp"
#include "sightline/io/poses.hpp"

namespace sightline::io {
namespace {

namespace fs = std::filesystem;

/// Whose boxes the files of a folder hold.
struct Author {
  std::optional<DetectorFacts> detector;
  /// A run always writes scores, so a table without them is the user's, and only lies beside it.
  bool needs_scores = false;

  std::optional<DetectorFacts> of_tables() const {
    if (!detector || detector->output == OutputFrame::kModel) return detector;
    return DetectorFacts{{}, detector->classes, detector->output};
  }

  Result<SavedBoxes> sign(Result<SavedBoxes> boxes) const {
    if (!boxes.ok() || !detector || (needs_scores && !boxes->table.has_scores)) return boxes;
    // Only a format that fixes the frame has set one.
    if (!boxes->detector) {
      boxes->detector = of_tables();
      return boxes;
    }
    SIGHTLINE_TRY(move_to_model(detector->model_from_sensor, *boxes));
    boxes->detector = {detector->model_from_sensor, detector->classes};
    return boxes;
  }
};

Result<Author> author_of(const std::optional<RunFolder>& run, const SavedBoxOptions& options) {
  if (!run) return Author{options.detector};
  const Result<DetectorFacts> stored = run->detector();
  if (!options.detector) {
    SIGHTLINE_TRY(stored.status());
    return Author{*stored, run->has_record()};
  }
  // A run without a pose of its own may have taken boxes that were in a model's frame already.
  if (stored.ok() && !is_same_pose(stored->model_from_sensor, Pose()) &&
      !is_same_pose(stored->model_from_sensor, options.detector->model_from_sensor)) {
    return invalid_argument(
        "{}: the results were made with another preprocess.model_from_sensor than the given "
        "config has; give no config, and this one is used",
        run->config().native());
  }
  if (stored.status().code() == StatusCode::kOutOfMemory) return stored.status();
  Author author{options.detector};
  if (stored.ok() && author.detector) author.detector->output = stored->output;
  return author;
}

/// KITTI's boxes come in the sensor's frame, and a table's in one that it does not name.
Result<SavedBoxes> read_unsigned(const fs::path& file, const SavedBoxOptions& options) {
  const bool is_text = format_suffix(file) == ".txt";
  Status damage;
  if (is_text && options.keep_kitti_lines) {
    // Tried first, so that thousands of small files are each opened once.
    Result<KittiFrame> frame = read_kitti_frame(file);
    if (frame.ok()) {
      SavedBoxes boxes;
      boxes.table.has_scores = frame->has_scores;
      boxes.kitti = *std::move(frame);
      return boxes;
    }
    damage = frame.status();
  }
  const TextBoxes text = is_text ? boxes_in_text(file) : TextBoxes::kTable;
  if (text == TextBoxes::kKittiObjects || text == TextBoxes::kNone) SIGHTLINE_TRY(damage);
  const std::optional<fs::path>& calibration = options.calibration;
  const bool is_sequence = text == TextBoxes::kKittiTracks;
  if (!is_sequence && text != TextBoxes::kKittiObjects) {
    Result<BoxTable> table = read_box_table(file, {/*require_scores=*/false});
    SIGHTLINE_TRY(table.status());
    return SavedBoxes{*std::move(table)};
  }
  if (!calibration) {
    return prefixed(
        file.native(),
        bad_setting("calib", "missing", "KITTI's calibration for boxes in the camera's frame"));
  }
  const Result<KittiCamera> camera = load_kitti_camera(*calibration, frame_stem(file));
  SIGHTLINE_TRY(camera.status());
  Result<BoxTable> table =
      is_sequence ? read_kitti_tracking_labels(file, *camera) : read_kitti_labels(file, *camera);
  SIGHTLINE_TRY(table.status());
  return SavedBoxes{*std::move(table), DetectorFacts(), is_sequence};
}

/// A run's nuScenes submission and its table of poses may lie beside the frames' files.
bool holds_one_frame(const fs::path& file) {
  const std::string suffix = format_suffix(file);
  const std::string name = file.filename();
  return !starts_with(name, ".") && name != kSubmissionName &&
         (suffix == ".csv" || suffix == ".json" || suffix == ".txt" || suffix == ".npy") &&
         !is_folder(file) && !is_pose_table(file);
}

Status add_files(const fs::path& folder, const Author& author, const SavedBoxOptions& options,
                 const std::optional<std::string>& only_frame, FrameSet& set) {
  const Result<std::vector<fs::path>> entries = folder_entries(folder);
  SIGHTLINE_TRY(entries.status());
  set.has_files = true;
  const auto shared = std::make_shared<const std::pair<Author, SavedBoxOptions>>(author, options);
  for (const fs::path& file : *entries) {
    if ((only_frame && frame_stem(file) != *only_frame) || !holds_one_frame(file)) continue;
    const auto read = [=] { return shared->first.sign(read_unsigned(file, shared->second)); };
    const auto [earlier, is_new] = set.frames.insert({frame_stem(file), {file.native(), read}});
    if (is_new) continue;
    return invalid_argument("{}: {} and {} are of one frame, expected one format in a folder",
                            folder.native(), fs::path(earlier->second.source).filename().native(),
                            file.filename().native());
  }
  return {};
}

/// A folder without files may have a folder for each sequence or bag.
Status add_folders(const fs::path& folder, const SavedBoxOptions& options, FrameSet& set) {
  const Result<std::vector<fs::path>> entries = folder_entries(folder);
  SIGHTLINE_TRY(entries.status());
  for (const fs::path& entry : *entries) {
    const std::string name = entry.filename();
    if (!is_folder(entry) || starts_with(name, ".") || name == batch::kCandidatesFolder) continue;
    set.frames[name] = {entry.native(), {}, {}, [=] { return open_frames(entry, options); }};
  }
  if (!set.frames.empty() || !set.failed.names.empty()) return {};
  return invalid_argument("{}: the folder has no .csv, .json, .npy or KITTI .txt file",
                          folder.native());
}

Status add_samples(const fs::path& submission, const fs::path& poses_file, const Author& author,
                   FrameSet& set) {
  const Result<PoseTable> poses = read_poses(poses_file);
  SIGHTLINE_TRY(poses.status());
  const auto add = [&](const FramePose& row, BoxTable table) -> Status {
    Result<SavedBoxes> boxes = author.sign(SavedBoxes{std::move(table), DetectorFacts()});
    SIGHTLINE_TRY(boxes.status());
    const auto read = [all = std::make_shared<SavedBoxes>(*std::move(boxes))] { return *all; };
    const FrameSet::Entry entry{set.source, read,
                                std::pair(row.sequence, row.stamp_ns.value_or(0))};
    if (set.frames.emplace(frame_stem(row.frame), entry).second) return {};
    return invalid_argument("{}: two samples are called {}, expected one for each file of labels",
                            poses_file.native(), excerpt(frame_stem(row.frame)));
  };
  SIGHTLINE_TRY(for_each_nuscenes_sample(submission, *poses, add));
  if (!set.frames.empty()) return {};
  return invalid_argument("{}: no sample has a row in {}", set.source, poses_file.native());
}

Result<SavedBoxes> read_submitted(const fs::path& submission, const fs::path& frame,
                                  const fs::path& poses_file) {
  const Result<PoseTable> poses = read_poses(poses_file);
  SIGHTLINE_TRY(poses.status());
  const Result<FramePose> row = poses->find(frame);
  SIGHTLINE_TRY(row.status());
  if (row->sample_token.empty()) {
    return invalid_argument("{}: the row of {} has no sample token, so no submission has its boxes",
                            poses_file.native(), printable(row->frame));
  }
  Result<BoxTable> table =
      read_nuscenes_sample(submission, row->sample_token, row->world_from_sensor);
  SIGHTLINE_TRY(table.status());
  return SavedBoxes{*std::move(table), DetectorFacts()};
}

Result<SavedBoxes> sign_file(const fs::path& file, Result<SavedBoxes> boxes,
                             const SavedBoxOptions& options) {
  if (!boxes.ok()) return boxes;
  // Labels may be read one by one, and must not cost a look through a run's record each.
  const fs::path folder = folder_of_frames(file);
  const Result<Author> author =
      author_of(boxes->table.has_scores ? RunFolder::of(folder) : RunFolder::at(folder), options);
  return author.ok() ? author->sign(std::move(boxes)) : author.status();
}

}  // namespace

std::optional<fs::path> calib_folder_beside(const fs::path& path) {
  const fs::path beside = folder_of_frames(path) / ".." / "calib";
  return is_folder(beside) ? std::optional(beside) : std::nullopt;
}

Result<SavedBoxes> read_saved_file(const fs::path& file, const SavedBoxOptions& options) {
  return catch_out_of_memory([&] {
    SavedBoxOptions files = options;
    if (!files.calibration) files.calibration = calib_folder_beside(file);
    return sign_file(file, read_unsigned(file, files), options);
  });
}

Result<FrameSet> open_frames(const fs::path& path, const SavedBoxOptions& options,
                             const std::optional<std::string>& only_frame) {
  const std::optional<RunFolder> run = RunFolder::of(folder_of_frames(path));
  Result<FailedFrames> failed = run ? run->failed_frames() : FailedFrames();
  SIGHTLINE_TRY(failed.status());
  if (!options.poses && !is_folder(path)) {
    Result<SavedBoxes> boxes = read_saved_file(path, options);
    SIGHTLINE_TRY(boxes.status());
    if (!boxes->table.has_scores) *failed = {};
    FrameSet set = FrameSet::of(path.native(), frame_stem(path), *std::move(boxes));
    set.failed = *std::move(failed);
    return set;
  }
  const Result<Author> author = author_of(run, options);
  SIGHTLINE_TRY(author.status());
  FrameSet set{FrameSet::Kind::kNamed, path.native(), {}, *std::move(failed), author->of_tables()};
  SIGHTLINE_TRY(options.poses ? add_samples(path, *options.poses, *author, set)
                              : add_files(path, *author, options, only_frame, set));
  if (options.poses || only_frame) return set;
  if (set.frames.empty()) SIGHTLINE_TRY(add_folders(path, options, set));
  const Result<FramePlaces> places = run ? run->places() : FramePlaces();
  SIGHTLINE_TRY(places.status());
  for (const auto& [name, place] : *places) {
    if (const auto found = set.frames.find(name); found != set.frames.end())
      found->second.place = place;
  }
  return set;
}

Result<SavedBoxes> read_saved_boxes(const fs::path& saved, const fs::path& frame,
                                    const SavedBoxOptions& options) {
  return catch_out_of_memory([&]() -> Result<SavedBoxes> {
    if (options.poses) {
      return sign_file(saved, read_submitted(saved, frame, *options.poses), options);
    }
    SavedBoxOptions files = options;
    if (!files.calibration) files.calibration = calib_folder_beside(saved);
    if (!files.calibration) files.calibration = calib_folder_beside(frame);
    const std::string name = frame_stem(frame);
    const Result<FrameSet> set = open_frames(saved, files, name);
    SIGHTLINE_TRY(set.status());
    if (set->kind != FrameSet::Kind::kNumbered) return set->read(name);
    return set->read(numbered_name(name).value_or(name_of_number(0)));
  });
}

}  // namespace sightline::io
