#include "cli/inputs.hpp"

#include <algorithm>
#include <array>

#include "cli/console.hpp"
#include "core/errors.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "pipeline/learned_head.hpp"

namespace sightline::cli {
namespace {

namespace fs = std::filesystem;

using Kinds = std::vector<InputKind>;

std::string formats(const Kinds& kinds) {
  constexpr std::array<std::string_view, 3> kFormats{
      "a cloud (.bin, .pcd.bin)", "head tensors (.npz)", "a table of boxes (.csv, .npy)"};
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

/// Whether a folder's entry is a file of one of these kinds, and not hidden.
bool is_input(const fs::path& entry, const Kinds& kinds) {
  if (is_folder(entry) || io::starts_with(entry.filename().native(), ".")) return false;
  const Result<InputKind> kind = input_kind(entry);
  return kind.ok() && std::count(kinds.begin(), kinds.end(), *kind) != 0;
}

/// The kinds of file that a folder with these entries gives to a run.
Kinds kinds_to_take(const std::vector<fs::path>& entries, const RunArguments& arguments,
                    const PipelineConfig& config) {
  if (!is_learned(config.head.type)) return {InputKind::kCloud, InputKind::kBoxTable};
  Kinds by_preference{InputKind::kTensors, InputKind::kCloud, InputKind::kBoxTable};
  if (config.network && arguments.model_dir) std::swap(by_preference[0], by_preference[1]);
  for (const InputKind kind : by_preference) {
    for (const fs::path& entry : entries) {
      if (is_input(entry, {kind})) return {kind};
    }
  }
  return by_preference;
}

Status add_folder(const fs::path& folder, const RunArguments& arguments,
                  const PipelineConfig& config, std::vector<fs::path>& files) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  if (error) {
    return failure(StatusCode::kIoFailure, "{}: cannot list the folder: {}", folder.native(),
                   error.message());
  }
  std::sort(entries.begin(), entries.end());
  const Kinds kinds = kinds_to_take(entries, arguments, config);
  std::vector<std::string> skipped;
  for (const fs::path& entry : entries) {
    if (is_input(entry, kinds)) {
      files.push_back(entry);
    } else {
      skipped.push_back(entry.filename().native() + (is_folder(entry) ? "/" : ""));
    }
  }
  if (skipped.size() == entries.size()) {
    return invalid_argument("{}: the folder holds {}, expected {} directly in it", folder.native(),
                            skipped.empty() ? "nothing" : "only " + listed(skipped),
                            formats(kinds));
  }
  if (!skipped.empty()) {
    tell(fmt::format("note: {}: skipping {} (hidden, a folder, or not {})", folder.native(),
                     listed(skipped), formats(kinds)));
  }
  return {};
}

Job make_job(const fs::path& input, const RunArguments& arguments) {
  std::string name = input.empty() ? "simulated" : input.filename();
  name.resize(name.size() - io::format_suffix(input).size());
  return {input,
          arguments.out / (name + ".csv"),
          arguments.picture ? arguments.out / (name + ".png") : fs::path(),
          {}};
}

/// One spelling for all paths that lead to a file, whether or not it exists.
fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  // The second pass follows links that a missing folder and ".." hid from the first.
  const fs::path real = fs::weakly_canonical(fs::weakly_canonical(absolute, error), error);
  return real.empty() ? absolute : real;
}

}  // namespace

Result<InputKind> input_kind(const fs::path& path) {
  const std::string suffix = io::format_suffix(path);
  if (suffix == ".bin" || suffix == ".pcd.bin") return InputKind::kCloud;
  if (suffix == ".npz") return InputKind::kTensors;
  if (suffix == ".csv" || suffix == ".npy") return InputKind::kBoxTable;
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

Job Job::of_frame(std::int64_t index) const {
  const auto numbered = [index](fs::path path) {
    if (path.empty()) return path;
    return path.replace_filename(
        fmt::format("{}_{}{}", path.stem().native(), index, path.extension().native()));
  };
  return {input, numbered(table), numbered(picture), index};
}

Result<std::vector<Job>> plan_jobs(const RunArguments& arguments, const PipelineConfig& config) {
  std::vector<fs::path> files;
  for (const fs::path& input : arguments.inputs) {
    if (is_folder(input)) {
      SIGHTLINE_TRY(add_folder(input, arguments, config, files));
    } else {
      files.push_back(input);
    }
  }
  if (arguments.inputs.empty()) files.emplace_back();
  std::vector<Job> jobs;
  jobs.reserve(files.size());
  for (const fs::path& file : files) jobs.push_back(make_job(file, arguments));
  return jobs;
}

OutputClaims::OutputClaims(const std::vector<Job>& jobs, const fs::path& config)
    : inputs_{resolved(config)} {
  for (const Job& job : jobs) {
    if (!job.input.empty()) inputs_.insert(resolved(job.input));
  }
}

Status OutputClaims::claim(const Job& job) {
  for (const fs::path& output : {job.table, job.picture}) {
    if (output.empty() || inputs_.count(resolved(output)) == 0) continue;
    return invalid_argument("{}: this output would overwrite an input; choose another --out",
                            output.native());
  }
  const auto [earlier, is_new] = sources_.emplace(job.table, job.input);
  if (is_new) return {};
  return invalid_argument(
      "{} and {} would both be written to {}; rename one, or run them into separate folders",
      earlier->second.native(), job.input.native(), job.table.native());
}

}  // namespace sightline::cli
