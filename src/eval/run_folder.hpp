// What a run has left beside its results: its config, and which frames failed.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "sightline/io/saved_boxes.hpp"

namespace sightline::io {

struct FailedFrames {
  /// Of frames, and of batches of tensors, whose frames are NAME_0 and so on.
  std::set<std::string> names;
  /// A bag that could not be read to its end.
  bool all_that_are_missing = false;

  /// For a frame that has no result.
  bool explain_missing(const std::string& frame) const;
};

/// By the frames' names: the sequence that each was tracked in, and its number there.
using FramePlaces = std::map<std::string, std::pair<std::string, std::int64_t>>;

struct RunFolder {
  /// The run's --out.
  std::filesystem::path root;
  /// "NAME/" in the folder of a bag or a sequence.
  std::string bag;
  /// They stay in the model's frame, whatever `output.frame` is.
  bool holds_candidates = false;

  /// Unset unless the folder holds a run's results.
  static std::optional<RunFolder> of(const std::filesystem::path& folder);
  /// The same, but only for the run's --out itself.
  static std::optional<RunFolder> at(const std::filesystem::path& folder);

  std::filesystem::path config() const;
  Result<DetectorFacts> detector() const;
  /// False for a config that a user has put beside some tables.
  bool has_record() const;
  Result<FailedFrames> failed_frames() const;
  Result<FramePlaces> places() const;
};

/// The path itself, or a file's folder.
std::filesystem::path folder_of_frames(const std::filesystem::path& path);

}  // namespace sightline::io
