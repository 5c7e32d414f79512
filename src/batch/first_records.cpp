#include "batch/first_records.hpp"

#include <algorithm>
#include <array>
#include <iomanip>
#include <iterator>
#include <sstream>

#include "batch/sha256.hpp"
#include "io/file.hpp"
#include "io/json.hpp"
#include "io/text.hpp"

namespace sightline::io::batch {
namespace {

namespace fs = std::filesystem;

std::string text_or_nothing(const fs::path& file) {
  Result<std::string> text = read_file(file, kLargestRecord);
  return text.ok() ? *std::move(text) : "";
}

/// The strings and numbers in a line of JSON.
std::vector<std::string> json_values(std::string_view text) {
  std::vector<std::string> values;
  const Status read = visit_json(text, [&](const JsonEvent& event) -> Result<bool> {
    if (event.kind == JsonEvent::Kind::kString || event.kind == JsonEvent::Kind::kNumber) {
      values.emplace_back(event.text);
    }
    return true;
  });
  return read.ok() ? values : std::vector<std::string>();
}

/// An old digest starts from that of the settings. Both stand in Origin::stamp and ::reading.
std::string upgrade_run(const std::string& text, bool keeps_finished) {
  Settings settings;
  std::map<std::string, Output> outputs;
  std::map<std::string, std::pair<std::string, std::int64_t>> finished;
  std::istringstream lines(text);
  for (std::string word, name, value; lines >> word >> std::quoted(name) >> std::quoted(value);) {
    std::int64_t frames = 0;
    std::int64_t bytes = -1;
    if (word == "setting") {
      settings[name] = value;
    } else if (word == "output") {
      std::uint64_t seconds = 0;
      std::uint64_t nanoseconds = 0;
      char point = 0;
      std::istringstream(value) >> bytes >> seconds >> point >> nanoseconds;
      outputs[name] = {name == kSubmissionName ? kRunKey : fs::path(name).stem().native(), bytes,
                       static_cast<std::int64_t>(seconds * 1'000'000'000 + nanoseconds), ""};
    } else if (lines >> frames >> bytes && frames >= 1 && frames <= kMaxBatchFrames) {
      finished[fs::path(name).stem()] = {value, frames};
    }
  }
  std::ostringstream start;
  for (const auto& [key, value] : settings) {
    start << "setting " << std::quoted(key) << ' ' << std::quoted(value) << '\n';
  }
  std::string changes = keeps_finished ? setting_lines(settings) : "";
  if (!keeps_finished) finished.clear();
  for (const auto& [key, job] : finished) {
    changes += job_line(key, {"", "", 0, job.first, digest(start.str())});
    changes += done_line(key, job.second);
  }
  for (auto& [name, output] : outputs) {
    const auto batch = finished.find(output.job.substr(0, output.job.rfind('_')));
    if (finished.count(output.job) == 0 && batch != finished.end() && batch->second.second > 1) {
      output.job = batch->first;
    }
    changes += output_line(name, output);
  }
  // That release left the earlier result of a frame that failed, and those of earlier settings.
  for (const auto& [name, output] : outputs) {
    if (!keeps_finished || output.bytes < 0 || output.job == kRunKey) continue;
    if (finished.count(output.job) == 0) changes += failed_line(output.job);
  }
  return changes;
}

/// `source` has a line [path, size, time] for each of the input's files, and then a bag's topic.
/// The input's path waits in Origin::path_from_folder until a run meets that input.
Origin replay_origin(const fs::path& source, BagOptions options, bool of_bag) {
  Origin origin;
  std::vector<FileFacts> files;
  options.topics.clear();
  std::istringstream lines(text_or_nothing(source));
  for (std::string text; std::getline(lines, text);) {
    const std::vector<std::string> values = json_values(text);
    if (values.size() == 1) options.topics = values;
    if (values.size() != 3) continue;
    const fs::path path = values[0];
    if (path.filename() == "metadata.yaml") origin.path_from_folder = path.parent_path();
    if (origin.path_from_folder.empty()) origin.path_from_folder = path;
    files.push_back({true,
                     {},
                     parse_number<std::int64_t>(values[1]).value_or(0),
                     parse_number<std::int64_t>(values[2]).value_or(0)});
    origin.bytes += files.back().bytes;
  }
  origin.stamp = stamp_of(files);
  origin.reading = of_bag ? reading_of(options) : "cloud";
  return origin;
}

/// `replay` went by times. A result that is older than the stored config came from another config,
/// and one that is newer than the job's index and hidden files may have been changed since.
std::string upgrade_replay_job(const fs::path& folder, const std::string& key, Origin origin,
                               const std::vector<fs::path>& files, std::int64_t frames) {
  const std::int64_t began = facts_of(folder / kStoredConfigName).modified_ns;
  const auto is_hidden = [](const fs::path& file) { return file.filename().native()[0] == '.'; };
  std::int64_t ended = 0;
  for (const fs::path& file : files) {
    if (is_hidden(file) || file.filename() == kIndexName) {
      ended = std::max(ended, facts_of(file).modified_ns);
    }
  }
  std::string changes;
  for (const fs::path& file : files) {
    const FileFacts facts = facts_of(file);
    if (!facts.is_file) continue;
    if (!is_hidden(file) && facts.modified_ns < began) origin.stamp = "";
    changes += output_line(file.lexically_relative(folder),
                           {key, facts.bytes, std::min(facts.modified_ns, ended), ""});
  }
  return job_line(key, origin) + changes + done_line(key, frames);
}

std::string upgrade_replay_bag(const fs::path& bag, const BagOptions& options) {
  const fs::path source = bag / ".sightline-source";
  const Result<std::vector<fs::path>> entries = folder_entries(bag);
  if (!facts_of(source).is_file || !entries.ok()) return "";
  std::vector<fs::path> files{source, bag / kIndexName};
  std::copy_if(entries->begin(), entries->end(), std::back_inserter(files),
               [](const fs::path& file) {
                 const std::string stem = file.stem();
                 return stem.size() >= 6 && parse_number<std::uint64_t>(stem) &&
                        (file.extension() == ".csv" || file.extension() == ".json");
               });
  if (facts_of(bag / kWrittenBagFolder / ".sightline-bag").is_file) {
    for (const char* name : {".sightline-bag", "metadata.yaml", "bag.mcap", "bag.db3"}) {
      files.push_back(bag / kWrittenBagFolder / name);
    }
  }
  const std::string index = text_or_nothing(bag / kIndexName);
  const bool is_whole = !index.empty() && index.find("\tfailed\n") == std::string::npos;
  return upgrade_replay_job(bag.parent_path(), bag.filename().native() + '/',
                            replay_origin(source, options, true), files,
                            is_whole ? std::count(index.begin(), index.end(), '\n') - 1 : 0);
}

/// The stored config starts with comments such as `# --format "csv"`.
std::string upgrade_replay(const fs::path& folder, const std::string& config) {
  Settings stated;
  std::istringstream lines(config);
  for (std::string text; std::getline(lines, text) && starts_with(text, "# ");) {
    const std::size_t gap = std::min(text.find(" \""), text.size());
    for (const std::string& value : json_values(text.substr(gap))) {
      stated[text.substr(2, gap - 2)] = value;
    }
  }
  const BagOptions options{{stated["--topic"]}, stated["--world-frame"], stated["--bag-storage"]};
  Result<Settings> settings = settings_of(config, stated["--format"], options);
  const Result<std::vector<fs::path>> entries = folder_entries(folder);
  if (!settings.ok() || !entries.ok()) return "";
  (*settings)[kVersionSetting] = "0.1.0";
  if (stated.count("network.encoder sha256") != 0) {
    (*settings)[kEncoderSetting] = stated["network.encoder sha256"];
    (*settings)[kBackboneSetting] = stated["network.backbone sha256"];
  }
  std::string changes = setting_lines(*settings);
  for (const fs::path& entry : *entries) {
    if (starts_with(entry.filename().native(), ".") && entry.extension() == ".source") {
      const fs::path result = folder / entry.stem().native().substr(1);
      changes += upgrade_replay_job(folder, result.stem(), replay_origin(entry, options, false),
                                    {entry, result}, 1);
    } else if (is_folder(entry)) {
      changes += upgrade_replay_bag(entry, options);
    }
  }
  return changes;
}

}  // namespace

std::string upgrade_first_records(const fs::path& folder, const std::string& record) {
  const std::string config = text_or_nothing(folder / kStoredConfigName);
  const bool replay_came_last = starts_with(config, "# --format \"");
  if (record.empty() && !replay_came_last) return "";
  return upgrade_run(record, !replay_came_last) +
         (replay_came_last ? upgrade_replay(folder, config) : "") +
         written_line(folder, kStoredConfigName, kRunKey);
}

void match_first_records(const Plan& plan, const Settings& settings, Record& record) {
  const auto match_model = [&](const char* key, const fs::path& file) {
    const auto old = record.settings.find(key);
    if (old == record.settings.end() || settings.count(key) == 0) return;
    if (old->second.size() == kSha256Digits && old->second == sha256(text_or_nothing(file))) {
      old->second = settings.at(key);
    }
  };
  if (const std::optional<NetworkConfig>& network = plan.config.network) {
    match_model(kEncoderSetting, network->encoder_path());
    match_model(kBackboneSetting, network->backbone_path());
  }

  // A scan's digest went on from that of the scan before it, under each choice of outputs.
  std::array<std::string, 4> digests;
  for (const Job& job : plan.jobs) {
    const auto found = record.jobs.find(job.key);
    if (found == record.jobs.end() || !found->second.origin.path.empty()) continue;
    Origin& origin = found->second.origin;
    if (origin.path_from_folder == job.origin.path) origin.path = job.origin.path;
    const bool follows = &job != plan.jobs.data() && job.series && (&job)[-1].series == job.series;
    const FileFacts file = facts_of(job.input);
    for (std::size_t choice = 0; choice < digests.size(); ++choice) {
      digests[choice] = digest(fmt::format(
          "{}{} {} {}.{} {} {}", follows ? digests[choice] : origin.reading,
          job.input.empty() ? "" : job.origin.path, file.bytes, file.modified_ns / 1'000'000'000,
          file.modified_ns % 1'000'000'000, job.holds(FileKind::kCloud), choice));
    }
    const auto choice = std::find(digests.begin(), digests.end(), origin.stamp) - digests.begin();
    if (choice == 4) continue;
    origin = job.origin;
    // Its bits tell of no picture and no candidates. Any that lie there are an older run's.
    if ((choice % 2 == 1 && plan.options.picture) ||
        (choice >= 2 && plan.options.save_candidates)) {
      found->second.frames = 0;
    }
  }
}

}  // namespace sightline::io::batch
