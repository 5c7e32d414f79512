#include "eval/run_folder.hpp"

#include <sstream>

#include "batch/record.hpp"
#include "core/errors.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "sightline/config.hpp"
#include "sightline/io/files.hpp"

namespace sightline::io {

namespace fs = std::filesystem;

bool FailedFrames::explain_missing(const std::string& frame) const {
  const std::size_t gap = frame.rfind('_');
  const bool is_of_batch = gap != std::string::npos && names.count(frame.substr(0, gap)) != 0 &&
                           parse_number<std::uint64_t>(frame.substr(gap + 1));
  return all_that_are_missing || is_of_batch || names.count(frame) != 0;
}

std::optional<RunFolder> RunFolder::at(const fs::path& folder) {
  const RunFolder run{folder, ""};
  return batch::facts_of(run.config()).is_file ? std::optional(run) : std::nullopt;
}

std::optional<RunFolder> RunFolder::of(const fs::path& folder) {
  if (at(folder)) return at(folder);
  fs::path place = batch::resolved(folder);
  const bool holds_candidates = place.filename() == batch::kCandidatesFolder;
  if (holds_candidates) {
    place = place.parent_path();
    if (at(place)) return RunFolder{place, "", holds_candidates};
  }
  RunFolder run{place.parent_path(), place.filename().native() + '/', holds_candidates};
  if (!at(run.root)) return std::nullopt;
  if (batch::facts_of(place / batch::kIndexName).is_file) return run;
  // A bag that is not finished has no index.
  const Result<batch::Record> record = batch::read_record(run.root);
  if (record.status().code() == StatusCode::kOutOfMemory) throw std::bad_alloc();
  if (!record.ok()) return std::nullopt;
  const auto job = record->jobs.lower_bound(run.bag);
  return job != record->jobs.end() && starts_with(job->first, run.bag) ? std::optional(run)
                                                                       : std::nullopt;
}

fs::path RunFolder::config() const { return root / batch::kStoredConfigName; }

Result<DetectorFacts> RunFolder::detector() const {
  Result<PipelineConfig> stored = load_config(config());
  if (stored.ok() && holds_candidates) stored->output.frame = OutputFrame::kModel;
  return stored.ok() ? detector_facts(*stored) : stored.status();
}

bool RunFolder::has_record() const { return batch::facts_of(root / batch::kRecordName).is_file; }

Result<FailedFrames> RunFolder::failed_frames() const {
  const Result<batch::Record> record = batch::read_record(root);
  SIGHTLINE_TRY(record.status());
  FailedFrames failed;
  for (const std::string& stem : record->failed) {
    if (starts_with(stem, bag)) failed.names.insert(stem.substr(bag.size()));
  }
  failed.all_that_are_missing = failed.names.erase("") != 0;

  // The first release told of a bag's failed frames only in its index.
  const fs::path index = root / bag / batch::kIndexName;
  if (bag.empty() || !batch::facts_of(index).is_file) return failed;
  const Result<std::string> text =
      on_file(index, [&] { return read_file(index, batch::kLargestRecord); });
  SIGHTLINE_TRY(text.status());
  std::istringstream lines(*text);
  for (std::string row; std::getline(lines, row);) {
    if (ends_with(row, "\tfailed")) failed.names.insert(frame_stem(row.substr(0, row.find('\t'))));
  }
  return failed;
}

Result<FramePlaces> RunFolder::places() const {
  const Result<batch::Record> record = batch::read_record(root);
  SIGHTLINE_TRY(record.status());
  FramePlaces places;
  for (const auto& [name, output] : record->outputs) {
    const batch::Origin& origin = record->jobs.at(output.job).origin;
    if (origin.sequence.empty() || !starts_with(name, bag)) continue;
    places[frame_stem(name)] = {origin.sequence, origin.number};
  }
  return places;
}

fs::path folder_of_frames(const fs::path& path) {
  if (is_folder(path)) return path;
  return path.has_parent_path() ? path.parent_path() : ".";
}

Result<std::optional<fs::path>> find_stored_config(const fs::path& results) {
  return catch_out_of_memory([&]() -> Result<std::optional<fs::path>> {
    const std::optional<RunFolder> run = RunFolder::of(folder_of_frames(results));
    return run ? std::optional(run->config()) : std::nullopt;
  });
}

}  // namespace sightline::io
