#include "cli/output_claims.hpp"

#include "cli/paths.hpp"
#include "cli/record_file.hpp"
#include "core/errors.hpp"

namespace sightline::cli {

namespace fs = std::filesystem;

Status OutputClaims::claim_all(const JobList& list, const RunArguments& arguments) {
  inputs_.insert(resolved(arguments.config));
  if (arguments.poses) inputs_.insert(resolved(*arguments.poses));
  for (const Job& job : list.jobs) {
    if (!job.input.empty()) inputs_.insert(resolved(job.input));
  }
  for (const fs::path& file : list.bystanders) inputs_.insert(resolved(file));
  if (arguments.calibration) {
    inputs_.insert(resolved(*arguments.calibration));
    // Labels have the names of a folder's calibration files.
    SIGHTLINE_TRY(check_not_read(arguments.out));
  }
  // Without overrides a run may read the stored config, which it then leaves as it is.
  if (!arguments.overrides.empty())
    SIGHTLINE_TRY(check_not_read(arguments.out / kStoredConfigName));
  if (arguments.format == ResultFormat::kNuScenes) {
    SIGHTLINE_TRY(check_not_read(arguments.out / kSubmissionName));
  }
  for (const Job& job : list.jobs) {
    SIGHTLINE_TRY(check(job));
    sources_.emplace(job.table, job.input);
  }
  return {};
}

Status OutputClaims::check(const Job& job) const {
  for (const fs::path& output : job.outputs()) SIGHTLINE_TRY(check_not_read(output));
  const auto earlier = sources_.find(job.table);
  if (earlier == sources_.end()) return {};
  return invalid_argument(
      "{} and {} would both be written to {}; rename one, or run them into separate folders",
      earlier->second.native(), job.input.native(), job.table.native());
}

Status OutputClaims::check_not_read(const fs::path& output) const {
  if (inputs_.count(resolved(output)) == 0) return {};
  return invalid_argument("{}: this output would overwrite an input; choose another --out",
                          output.native());
}

}  // namespace sightline::cli
