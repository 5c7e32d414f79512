#include "batch/job.hpp"

#include <algorithm>
#include <array>

#include "batch/lines.hpp"
#include "io/file.hpp"

namespace sightline::io::batch {

namespace fs = std::filesystem;

std::string Job::name() const {
  return input.empty() ? "Simulated street scan" : input.filename().native();
}

std::string Job::stem(std::int64_t frame, std::int64_t frames) const {
  if (is_bag()) return fmt::format("{}{:06}", key, frame);
  return frames == 1 ? key : fmt::format("{}_{}", key, frame);
}

fs::path Job::source(std::int64_t frame, std::int64_t frames) const {
  if (input.empty()) return key;
  if (is_bag()) return key.substr(0, key.size() - 1);
  if (frames == 1) return input;
  return input.parent_path() /
         fs::path(stem(frame, frames) + input.extension().native()).filename();
}

fs::path Job::camera_source(std::int64_t frame, std::int64_t frames) const {
  return has_sequence_calibration ? fs::path(origin.sequence + ".txt") : source(frame, frames);
}

std::string Job::stem(const ListedFrame& frame) const {
  return fmt::format("{}/{:06}", key, frame.number);
}

fs::path Job::source(const ListedFrame& frame) const {
  return input.parent_path() / fmt::format("{}/{:06}", frame_stem(input), frame.number);
}

std::vector<std::string> Job::outputs(const std::string& stem, const BatchOptions& options) const {
  std::vector<std::string> names{table_of(stem, format)};
  if (options.picture && listed_frames) {
    for (const ListedFrame& frame : *listed_frames) names.push_back(picture_of(this->stem(frame)));
  } else if (options.picture) {
    names.push_back(picture_of(stem));
  }
  if (options.save_candidates) names.push_back(candidates_of(stem));
  return names;
}

bool is_bag(const fs::path& path) {
  if (is_folder(path)) return facts_of(path / "metadata.yaml").is_file;
  const std::string suffix = format_suffix(path);
  return suffix == ".bag" || suffix == ".mcap" || suffix == ".db3";
}

std::vector<fs::path> bag_files(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    // SQLite makes these two beside a database that is only read.
    if (starts_with(name, ".") || ends_with(name, "-shm") || ends_with(name, "-wal")) continue;
    if (!is_folder(entry->path())) files.push_back(entry->path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::string stamp_of(const std::vector<FileFacts>& files) {
  std::string text;
  for (const FileFacts& file : files) text += line("file", file.bytes, file.modified_ns);
  return digest(text);
}

std::string reading_of(const BagOptions& options) {
  std::string text = line("bag", options.lone_topic(), options.world_frame);
  if (!options.rig_frame.empty()) text += line("rig", options.rig_frame);
  if (options.match_within != 0) text += line("within", options.match_within);
  return digest(text);
}

std::string table_of(const std::string& stem, ResultFormat format) {
  constexpr std::array<const char*, kResultFormats.size()> kEnds{".csv", ".json", ".txt", ".csv"};
  return stem + kEnds[static_cast<int>(format)];
}

std::string picture_of(const std::string& stem) { return stem + ".png"; }

std::string candidates_of(const std::string& stem) {
  const std::size_t name = stem.rfind('/') + 1;
  return fmt::format("{}{}/{}.csv", stem.substr(0, name), kCandidatesFolder, stem.substr(name));
}

std::vector<std::string> bag_outputs_of(const Job& job, const BatchOptions& options) {
  const std::string& storage = options.bags.written_storage;
  if (storage.empty()) return {job.key + kIndexName};
  const std::string folder = job.key + kWrittenBagFolder;
  return {job.key + kIndexName, folder + "/metadata.yaml",
          folder + (storage == "mcap" ? "/bag.mcap" : "/bag.db3")};
}

}  // namespace sightline::io::batch
