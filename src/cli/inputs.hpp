// What an input file holds, and where its results go.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "sightline/io/poses.hpp"
#include "sightline/status.hpp"

namespace sightline::cli {

/// Beside the results, with ResultFormat::kNuScenes. No folder gives it as an input.
inline constexpr const char* kSubmissionName = "submission.json";
inline constexpr const char* kCandidatesFolder = "candidates";

/// Such as "a cloud (.bin, ...) or head tensors (.npz)".
std::string formats_of(const std::vector<InputKind>& kinds);

/// Goes by the name, and for an .npy by its columns: 8 or 9 make a table of boxes. A failure lists
/// the formats that are read.
Result<InputKind> input_kind(const std::filesystem::path& path);

inline constexpr std::int64_t kMaxBatchFrames = 10'000;

/// One file of a run, or one frame of a file that holds a batch.
struct Job {
  /// Empty for the simulated scan.
  std::filesystem::path input;
  Result<InputKind> kind = InputKind::kCloud;
  /// The result, in the run's format.
  std::filesystem::path table;
  /// Each is empty if it is not wanted.
  std::filesystem::path picture;
  std::filesystem::path candidates;
  std::optional<std::int64_t> frame;
  /// With --poses. Tensors get theirs frame by frame, once the batch is known.
  std::optional<io::FramePose> pose;
  /// Set if the scan is merged with past sweeps: those of the earlier jobs of the same series.
  std::optional<std::int64_t> series;

  std::string name() const;
  /// The path by which its pose and calibration are found: that of the input, numbered in a batch.
  std::filesystem::path source() const;
  bool holds(InputKind wanted) const { return kind.ok() && *kind == wanted; }
  std::vector<std::filesystem::path> outputs() const;
  /// A job for each frame, if the file holds `batch` of them.
  std::vector<Job> frames(std::int64_t batch) const;
};

/// For one file, or with an empty path for the simulated scan.
Job make_job(const std::filesystem::path& input, const RunArguments& arguments,
             const PipelineConfig& config);

}  // namespace sightline::cli
