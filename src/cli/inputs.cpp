#include "cli/inputs.hpp"

#include <algorithm>
#include <array>

#include "cli/console.hpp"
#include "cli/run_record.hpp"
#include "core/errors.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "pipeline/learned_head.hpp"

namespace sightline::cli {
namespace {

namespace fs = std::filesystem;

using Kinds = std::vector<InputKind>;

std::string formats(const Kinds& kinds) {
  constexpr std::array<std::string_view, 3> kFormats{"a cloud (.bin, .pcd.bin, .pcd, .ply, .npy)",
                                                     "head tensors (.npz)",
                                                     "a table of boxes (.csv, .json, .npy)"};
  std::string text;
  for (const InputKind kind : kinds) {
    if (!text.empty()) text += kind == kinds.back() ? " or " : ", ";
    text += kFormats[static_cast<int>(kind)];
  }
  return text;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;  // A path that cannot be looked at fails with its cause when it is read.
  return fs::is_directory(path, ignored);
}

/// As input_kind, but the user or the config may settle what an .npy file holds.
Result<InputKind> kind_for_run(const fs::path& path, const RunArguments& arguments,
                               const PipelineConfig& config) {
  if (path.empty()) return InputKind::kCloud;
  if (io::format_suffix(path) == ".npy") {
    if (arguments.npy) return *arguments.npy;
    if (config.head.type == HeadType::kBoxes) return InputKind::kBoxTable;
  }
  return input_kind(path);
}

Job make_job(const fs::path& input, const RunArguments& arguments, const PipelineConfig& config) {
  constexpr std::array<const char*, kResultFormats.size()> kSuffixes{".csv", ".json", ".txt",
                                                                     ".csv"};
  std::string name = input.empty() ? "simulated" : input.filename();
  name.resize(name.size() - io::format_suffix(input).size());
  Job job;
  job.input = input;
  job.kind = kind_for_run(input, arguments, config);
  job.table = arguments.out / (name + kSuffixes[static_cast<int>(arguments.format)]);
  if (arguments.picture) job.picture = arguments.out / (name + ".png");
  if (arguments.save_candidates)
    job.candidates = arguments.out / kCandidatesFolder / (name + ".csv");
  return job;
}

bool any_holds(const std::vector<Job>& jobs, InputKind kind) {
  return std::any_of(jobs.begin(), jobs.end(), [&](const Job& job) { return job.holds(kind); });
}

/// False for a folder's entry that is no frame, whatever its extension.
bool may_be_frame(const fs::path& entry, const RunArguments& arguments) {
  const std::string name = entry.filename();
  if (is_folder(entry) || io::starts_with(name, ".") || name == kSubmissionName) return false;
  return !arguments.poses || name != arguments.poses->filename() ||
         resolved(entry) != resolved(*arguments.poses);
}

/// The kinds of file that a folder with these files gives to a run.
Kinds kinds_to_take(const std::vector<Job>& files, const RunArguments& arguments,
                    const PipelineConfig& config) {
  if (!is_learned(config.head.type)) return {InputKind::kCloud, InputKind::kBoxTable};
  Kinds by_preference{InputKind::kTensors, InputKind::kCloud, InputKind::kBoxTable};
  if (config.network && arguments.model_dir) std::swap(by_preference[0], by_preference[1]);
  for (const InputKind kind : by_preference) {
    if (any_holds(files, kind)) return {kind};
  }
  return by_preference;
}

/// Sorted, and without what a run keeps beside its results.
Result<std::vector<fs::path>> list_folder(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path name = entry->path().filename();
    if (name != kStoredConfigName && name != kRecordName) entries.push_back(entry->path());
  }
  if (error) {
    return failure(StatusCode::kIoFailure, "{}: cannot list the folder: {}", folder.native(),
                   error.message());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

Status add_folder(const fs::path& folder, const RunArguments& arguments,
                  const PipelineConfig& config, std::vector<Job>& jobs) {
  const Result<std::vector<fs::path>> entries = list_folder(folder);
  SIGHTLINE_TRY(entries.status());
  std::vector<Job> files;
  std::vector<std::string> skipped;
  for (const fs::path& entry : *entries) {
    if (may_be_frame(entry, arguments)) {
      files.push_back(make_job(entry, arguments, config));
    } else {
      skipped.push_back(entry.filename().native() + (is_folder(entry) ? "/" : ""));
    }
  }
  const Kinds kinds = kinds_to_take(files, arguments, config);
  const bool json_is_metadata = any_holds(files, InputKind::kCloud);
  for (Job& job : files) {
    const bool wanted = job.kind.ok() && std::count(kinds.begin(), kinds.end(), *job.kind) != 0;
    if (wanted && !(json_is_metadata && io::format_suffix(job.input) == ".json")) {
      jobs.push_back(std::move(job));
    } else {
      skipped.push_back(job.name());
    }
  }
  std::sort(skipped.begin(), skipped.end());
  if (skipped.size() == entries->size()) {
    return invalid_argument("{}: the folder holds {}, expected {} directly in it", folder.native(),
                            skipped.empty() ? "nothing" : "only " + listed(skipped),
                            formats(kinds));
  }
  if (!skipped.empty()) {
    tell(fmt::format("note: {}: skipping {} (hidden, a folder, metadata, or not {})",
                     folder.native(), listed(skipped), formats(kinds)));
  }
  return {};
}

fs::path numbered(fs::path path, std::int64_t index) {
  if (path.empty()) return path;
  return path.replace_filename(
      fmt::format("{}_{}{}", path.stem().native(), index, path.extension().native()));
}

}  // namespace

fs::path resolved(const fs::path& path) {
  std::error_code error;
  fs::path absolute = fs::absolute(path, error);
  // The second pass follows links that a missing folder and ".." hid from the first.
  const fs::path real = fs::weakly_canonical(fs::weakly_canonical(absolute, error), error);
  if (real.empty()) return absolute;
  return real.has_filename() ? real : real.parent_path();
}

Result<InputKind> input_kind(const fs::path& path) {
  const std::string suffix = io::format_suffix(path);
  if (io::has_cloud_extension(path)) return InputKind::kCloud;
  if (suffix == ".npz") return InputKind::kTensors;
  if (suffix == ".csv" || suffix == ".json") return InputKind::kBoxTable;
  if (suffix == ".npy") {
    const Result<std::int64_t> columns = io::npy_columns(path);  // Reading it tells any failure.
    const bool fits_boxes = columns.ok() && (*columns == 8 || *columns == 9);
    return fits_boxes ? InputKind::kBoxTable : InputKind::kCloud;
  }
  if (const auto bytes = io::file_bytes(path); !bytes.ok()) {
    return prefixed(path.native(), bytes.status());
  }
  return failure(StatusCode::kUnsupported, "{}: the extension is {}, expected {}", path.native(),
                 io::excerpt(suffix),
                 formats({InputKind::kCloud, InputKind::kTensors, InputKind::kBoxTable}));
}

std::string Job::name() const {
  if (input.empty()) return "Simulated street scan";
  return input.filename().native() + (frame ? fmt::format(", frame {}", *frame) : "");
}

fs::path Job::source() const {
  if (input.empty()) return table.stem();
  return frame ? numbered(input, *frame) : input;
}

std::vector<fs::path> Job::outputs() const {
  std::vector<fs::path> paths{table};
  if (!picture.empty()) paths.push_back(picture);
  if (!candidates.empty()) paths.push_back(candidates);
  return paths;
}

std::vector<Job> Job::frames(std::int64_t batch) const {
  std::vector<Job> jobs(batch, *this);
  if (batch == 1) return jobs;
  for (std::int64_t index = 0; index < batch; ++index) {
    Job& job = jobs[index];
    job.frame = index;
    for (fs::path* output : {&job.table, &job.picture, &job.candidates}) {
      *output = numbered(*output, index);
    }
  }
  return jobs;
}

Result<std::vector<Job>> plan_jobs(const RunArguments& arguments, const PipelineConfig& config) {
  std::vector<Job> jobs;
  for (const fs::path& input : arguments.inputs) {
    if (is_folder(input)) {
      SIGHTLINE_TRY(add_folder(input, arguments, config, jobs));
    } else {
      jobs.push_back(make_job(input, arguments, config));
    }
  }
  if (arguments.inputs.empty()) jobs.push_back(make_job({}, arguments, config));
  return jobs;
}

}  // namespace sightline::cli
