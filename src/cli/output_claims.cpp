#include "cli/output_claims.hpp"

#include "cli/paths.hpp"
#include "cli/record_file.hpp"
#include "core/errors.hpp"

namespace sightline::cli {

namespace fs = std::filesystem;

Status OutputClaims::claim_all(const std::vector<Job>& jobs, const RunArguments& arguments) {
  inputs_.insert(resolved(arguments.config));
  if (arguments.poses) inputs_.insert(resolved(*arguments.poses));
  for (const Job& job : jobs) {
    if (!job.input.empty()) inputs_.insert(resolved(job.input));
  }
  out_ = arguments.out;
  for (const fs::path& input : arguments.inputs) {
    const fs::path folder = is_folder(input) ? input : "." / input.parent_path();
    if (!earlier_outputs_ && resolved(folder) == resolved(out_)) {
      earlier_outputs_ = unchanged_outputs(out_);
    }
  }
  if (arguments.calibration) {
    inputs_.insert(resolved(*arguments.calibration));
    // Labels have the names of a folder's calibration files.
    SIGHTLINE_TRY(check_not_read(arguments.out));
  }
  // Without overrides a run may read the stored config, which it then leaves as it is.
  if (!arguments.overrides.empty())
    SIGHTLINE_TRY(check_not_read(arguments.out / kStoredConfigName));
  if (arguments.format == ResultFormat::kNuScenes) {
    SIGHTLINE_TRY(check_replaceable(arguments.out / kSubmissionName));
  }
  for (const Job& job : jobs) {
    SIGHTLINE_TRY(check(job));
    sources_.emplace(job.table, job.input);
  }
  return {};
}

Status OutputClaims::check(const Job& job) const {
  for (const fs::path& output : job.outputs()) SIGHTLINE_TRY(check_replaceable(output));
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

Status OutputClaims::check_replaceable(const fs::path& output) const {
  SIGHTLINE_TRY(check_not_read(output));
  if (std::error_code ignored; !earlier_outputs_ || !fs::exists(output, ignored) ||
                               earlier_outputs_->count(output.lexically_relative(out_)) != 0) {
    return {};
  }
  return invalid_argument(
      "{}: this output would overwrite a file among the inputs that no run wrote, or that was "
      "changed since; move it, or choose another --out",
      output.native());
}

}  // namespace sightline::cli
