#include "cli/inputs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "cli/console.hpp"
#include "core/errors.hpp"
#include "io/file.hpp"
#include "io/text.hpp"

namespace sightline::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFormats = "a cloud (.bin, .pcd.bin) or a table of boxes (.csv, .npy)";

bool is_folder(const fs::path& path) {
  std::error_code ignored;  // A path that cannot be looked at fails with its cause when it is read.
  return fs::is_directory(path, ignored);
}

Status add_folder(const fs::path& folder, std::vector<fs::path>& files) {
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
  std::vector<std::string> skipped;
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename();
    if (is_folder(entry)) {
      skipped.push_back(name + "/");
    } else if (io::starts_with(name, ".") || !input_kind(entry).ok()) {
      skipped.push_back(name);
    } else {
      files.push_back(entry);
    }
  }
  if (skipped.size() == entries.size()) {
    return invalid_argument("{}: the folder holds {}, expected {} directly in it", folder.native(),
                            skipped.empty() ? "nothing" : "only " + listed(skipped), kFormats);
  }
  if (!skipped.empty()) {
    tell(fmt::format("note: {}: skipping {} (not .bin, .csv or .npy, hidden, or a folder)",
                     folder.native(), listed(skipped)));
  }
  return {};
}

Job make_job(const fs::path& input, const RunArguments& arguments) {
  std::string name = input.empty() ? "simulated" : input.filename();
  name.resize(name.size() - io::format_suffix(input).size());
  return {input, arguments.out / (name + ".csv"),
          arguments.picture ? arguments.out / (name + ".png") : fs::path()};
}

/// One spelling for all paths that lead to a file, whether or not it exists.
fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  // The second pass follows links that a missing folder and ".." hid from the first.
  const fs::path real = fs::weakly_canonical(fs::weakly_canonical(absolute, error), error);
  return real.empty() ? absolute : real;
}

Status check_outputs(const std::vector<Job>& jobs, const fs::path& config) {
  std::set<fs::path> inputs{resolved(config)};
  std::map<fs::path, fs::path> sources;
  for (const Job& job : jobs) {
    if (!job.input.empty()) inputs.insert(resolved(job.input));
  }
  for (const Job& job : jobs) {
    for (const fs::path& output : {job.table, job.picture}) {
      if (output.empty() || inputs.count(resolved(output)) == 0) continue;
      return invalid_argument("{}: this output would overwrite an input; choose another --out",
                              output.native());
    }
    const auto [earlier, is_new] = sources.emplace(job.table, job.input);
    if (is_new) continue;
    return invalid_argument(
        "{} and {} would both be written to {}; rename one, or run them into separate folders",
        earlier->second.native(), job.input.native(), job.table.native());
  }
  return {};
}

}  // namespace

Result<InputKind> input_kind(const fs::path& path) {
  const std::string suffix = io::format_suffix(path);
  if (suffix == ".bin" || suffix == ".pcd.bin") return InputKind::kCloud;
  if (suffix == ".csv" || suffix == ".npy") return InputKind::kBoxTable;
  if (const auto bytes = io::file_bytes(path); !bytes.ok()) {
    return prefixed(path.native(), bytes.status());
  }
  return failure(StatusCode::kUnsupported, "{}: the extension is {}, expected {}", path.native(),
                 io::excerpt(suffix), kFormats);
}

Result<std::vector<Job>> plan_jobs(const RunArguments& arguments) {
  std::vector<fs::path> files;
  for (const fs::path& input : arguments.inputs) {
    if (is_folder(input)) {
      SIGHTLINE_TRY(add_folder(input, files));
    } else {
      files.push_back(input);
    }
  }
  if (arguments.inputs.empty()) files.emplace_back();
  std::vector<Job> jobs;
  jobs.reserve(files.size());
  for (const fs::path& file : files) jobs.push_back(make_job(file, arguments));
  SIGHTLINE_TRY(check_outputs(jobs, arguments.config));
  return jobs;
}

}  // namespace sightline::cli
