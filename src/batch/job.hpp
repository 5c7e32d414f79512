// One input of a run, and the names of its outputs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "batch/file_facts.hpp"
#include "sightline/io/batch.hpp"
#include "sightline/io/poses.hpp"

namespace sightline::io::batch {

inline constexpr const char* kStoredConfigName = "sightline-config.yaml";
inline constexpr const char* kSubmissionName = "submission.json";
inline constexpr const char* kCandidatesFolder = "candidates";
/// In a bag's folder of results.
inline constexpr const char* kIndexName = "frames.tsv";
inline constexpr const char* kWrittenBagFolder = "bag";

inline constexpr std::int64_t kMaxBatchFrames = 10'000;

/// What outputs were made from.
struct Origin {
  /// The input's resolved path, and that path from the output folder.
  std::string path;
  std::string path_from_folder;
  std::int64_t bytes = 0;
  /// A digest of the size and time of each of its files.
  std::string stamp;
  /// What else decides its results, apart from the run's settings.
  std::string reading;
  /// With a tracker: the name of its sequence, and a frame number that rises along that.
  std::string sequence = {};
  std::int64_t number = 0;
};

/// A frame of a table that holds a whole sequence.
struct ListedFrame {
  std::int64_t number = 0;
  /// Frame periods since the first.
  std::int64_t tick = 0;
  bool has_boxes = true;
};

/// One source's table of a frame that is fused.
struct SourceFile {
  /// Empty if the source lacks the frame.
  std::filesystem::path path;
  /// That of the run that wrote it, or else the identity.
  Pose model_from_sensor;
};

struct Job {
  /// Empty for the simulated scan.
  std::filesystem::path input;
  /// With --source, one for each. `input` is then the first that has the frame.
  std::vector<SourceFile> sources;
  /// A bag holds clouds.
  Result<FileKind> kind = FileKind::kCloud;
  /// What its outputs' paths in the folder start with: "NAME", "SEQUENCE/NAME", or "NAME/" for a
  /// bag.
  std::string key;
  Origin origin;
  /// With --poses. Tensors get theirs frame by frame, once the batch is known.
  std::optional<FramePose> pose;
  /// Of a cloud, from the rows next to its own.
  Motion motion;
  /// Set if it depends on the earlier jobs of the same series, through past sweeps or tracks.
  std::optional<std::int64_t> series;
  /// With a tracker, the frame periods since the start of its series.
  std::int64_t tick = 0;
  /// With a tracker, set for a table that holds a whole sequence. Its result is one table too.
  std::optional<std::vector<ListedFrame>> listed_frames;
  /// Of its own tables.
  ResultFormat format = ResultFormat::kCsv;
  /// Whether its calibration has the name of its sequence, as in KITTI's tracking benchmark.
  bool has_sequence_calibration = false;

  bool holds(FileKind wanted) const { return kind.ok() && *kind == wanted; }
  bool is_bag() const { return !key.empty() && key.back() == '/'; }
  /// For people.
  std::string name() const;
  /// The path of a frame's result in the folder, without the extension.
  std::string stem(std::int64_t frame, std::int64_t frames) const;
  /// The path by which a frame's pose is found: the input's, numbered in a batch.
  std::filesystem::path source(std::int64_t frame = 0, std::int64_t frames = 1) const;
  /// The same for its calibration.
  std::filesystem::path camera_source(std::int64_t frame = 0, std::int64_t frames = 1) const;
  /// The stem of a listed frame's picture, and the path by which its pose is found.
  std::string stem(const ListedFrame& frame) const;
  std::filesystem::path source(const ListedFrame& frame) const;
  /// The paths of a result and of the other files that the options ask for, the table first.
  std::vector<std::string> outputs(const std::string& stem, const BatchOptions& options) const;
};

/// A file that ends in .bag, .mcap or .db3, or a folder with metadata.yaml.
bool is_bag(const std::filesystem::path& path);
/// The files in a bag's folder, but for what its readers and file managers leave there.
std::vector<std::filesystem::path> bag_files(const std::filesystem::path& folder);

/// Origin::stamp, and a bag's Origin::reading.
std::string stamp_of(const std::vector<FileFacts>& files);
std::string reading_of(const BagOptions& options);

/// Paths in the output folder.
std::string table_of(const std::string& stem, ResultFormat format);
std::string picture_of(const std::string& stem);
std::string candidates_of(const std::string& stem);
/// A bag's index, and the files of its written bag if the options ask for one.
std::vector<std::string> bag_outputs_of(const Job& job, const BatchOptions& options);

}  // namespace sightline::io::batch
