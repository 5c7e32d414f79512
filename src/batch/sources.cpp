#include "batch/sources.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "batch/earlier_frame.hpp"
#include "batch/job_list.hpp"
#include "batch/sweeps.hpp"
#include "core/errors.hpp"
#include "io/file.hpp"
#include "sightline/io/source_tables.hpp"

namespace sightline::io::batch {
namespace {

namespace fs = std::filesystem;

Status check_sources(const Plan& plan) {
  const BatchOptions& options = plan.options;
  if (!options.inputs.empty()) return invalid_argument("--source takes the place of INPUT");
  const std::size_t expected = plan.config.fusion ? plan.config.fusion->sources.size() : 0;
  if (options.sources.size() != expected) {
    return invalid_argument("{}: fusion.sources has {}, expected one for each --source, {} in all",
                            options.config.native(),
                            counted(static_cast<std::int64_t>(expected), "entry", "entries"),
                            options.sources.size());
  }
  const auto folders = std::count_if(options.sources.begin(), options.sources.end(),
                                     [](const fs::path& source) { return is_folder(source); });
  for (const fs::path& source : options.sources) {
    if (is_folder(source) || (folders == 0 && facts_of(source).is_file)) continue;
    return invalid_argument(
        "{}: this is no {}, expected a folder for each --source, or a file for each",
        source.native(), folders == 0 ? "folder or file" : "folder");
  }
  return {};
}

/// The jobs of a run on this source alone, if it took only tables.
Result<std::vector<Job>> tables_of_source(const fs::path& source, const BatchOptions& options,
                                          const BatchHooks& hooks, Reporter& reporter) {
  Plan alone;
  alone.options = options;
  alone.options.inputs = {source};
  SIGHTLINE_TRY(add_jobs(alone, hooks, reporter));
  for (const Job& job : alone.jobs) {
    SIGHTLINE_TRY(job.kind.status());
    if (job.holds(FileKind::kBoxTable)) continue;
    return invalid_argument("{}: this is no table of boxes, which --source needs",
                            job.input.native());
  }
  return std::move(alone.jobs);
}

/// A source that shares no frame with the others is more likely misnamed than blind.
Status check_frames_of_source(const Plan& plan, std::size_t index, Reporter& reporter) {
  const auto has_table = [](const SourceFile& file) { return !file.path.empty(); };
  std::vector<std::string> lacking;
  bool shares = plan.options.sources.size() == 1;
  for (const Job& job : plan.jobs) {
    if (!has_table(job.sources[index])) {
      lacking.push_back(job.key);
    } else if (std::count_if(job.sources.begin(), job.sources.end(), has_table) > 1) {
      shares = true;
    }
  }
  const std::string& source = plan.options.sources[index].native();
  if (!shares) {
    return invalid_argument("{}: no other source has any of its frames, expected names such as {}",
                            source, listed(lacking, 3));
  }
  if (lacking.empty()) return {};
  reporter.note(fmt::format("{}: it lacks {} ({}), where it counts as having seen nothing", source,
                            counted(static_cast<std::int64_t>(lacking.size()), "frame", "frames"),
                            listed(lacking, 3)));
  return {};
}

}  // namespace

Status add_source_jobs(Plan& plan, const BatchHooks& hooks, Reporter& reporter) {
  SIGHTLINE_TRY(check_sources(plan));
  const std::vector<fs::path>& sources = plan.options.sources;
  std::map<std::string, Job> frames;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const Result<std::vector<Job>> tables =
        tables_of_source(sources[index], plan.options, hooks, reporter);
    SIGHTLINE_TRY(tables.status());
    const Result<std::vector<Pose>> models = earlier_frames(*tables, plan.config);
    SIGHTLINE_TRY(models.status());
    for (std::size_t place = 0; place < tables->size(); ++place) {
      const Job& table = (*tables)[place];
      // Single files are one frame, whatever their names.
      const bool is_named = index == 0 || is_folder(sources[index]);
      Job& job =
          frames.try_emplace(is_named ? table.key : frames.begin()->first, table).first->second;
      job.sources.resize(sources.size());
      if (!job.sources[index].path.empty()) {
        return invalid_argument("{} and {} are both the frame {}; move one of them away",
                                job.sources[index].path.native(), table.input.native(), job.key);
      }
      job.sources[index] = {table.input, (*models)[place]};
    }
  }
  for (auto& frame : frames) plan.jobs.push_back(std::move(frame.second));
  for (std::size_t index = 0; index < sources.size(); ++index) {
    SIGHTLINE_TRY(check_frames_of_source(plan, index, reporter));
  }
  return {};
}

void set_source_origin(Job& job, Plan& plan) {
  const fs::path out = resolved(plan.options.out);
  std::vector<FileFacts> files;
  std::vector<std::string> paths;
  std::vector<std::string> paths_from_folder;
  std::string reading;
  job.origin.bytes = 0;
  for (std::size_t index = 0; index < job.sources.size(); ++index) {
    const SourceFile& file = job.sources[index];
    plan.reads.insert(files.emplace_back(facts_of(file.path)).id);
    job.origin.bytes += files.back().bytes;
    // The same whether or not the source has the frame yet, and in whichever format.
    const fs::path source = resolved(plan.options.sources[index]);
    const fs::path path = is_folder(source) ? source / job.key : source;
    paths.push_back(path);
    paths_from_folder.push_back(path.lexically_relative(out));
    reading += bracketed(file.model_from_sensor.translation) +
               bracketed(file.model_from_sensor.rotation_wxyz);
  }
  job.origin.path = join(paths, " + ");
  job.origin.path_from_folder = join(paths_from_folder, " + ");
  job.origin.stamp = stamp_of(files);
  job.origin.reading = digest(job.origin.reading + reading);
}

Result<BoxTable> read_sources(const Job& job, const Plan& plan, Reporter& reporter) {
  std::vector<SourceTable> tables;
  std::vector<std::string> names;
  for (const SourceFile& file : job.sources) {
    tables.push_back({std::nullopt, file.model_from_sensor});
    if (file.path.empty()) continue;
    Result<BoxTable> table = read_box_table(file.path);
    SIGHTLINE_TRY(table.status());
    reporter.note(file.path, reading_notes(*table));
    tables.back().table = *std::move(table);
    names.push_back(file.path);
  }
  Result<BoxTable> joined =
      join_source_tables(plan.config, std::move(tables), context_of(job.pose));
  SIGHTLINE_TRY(prefixed(join(names, " + "), joined.status()));
  return joined;
}

}  // namespace sightline::io::batch
