// From the files and folders that a run is given to its jobs.
#pragma once

#include <vector>

#include "cli/inputs.hpp"

namespace sightline::cli {

/// Lists each folder in the order of its names, and tells what it skips. For an anchor or centre
/// head, a folder gives only one kind of file, since the others are then labels or results.
Result<std::vector<Job>> list_jobs(const RunArguments& arguments, const PipelineConfig& config);

}  // namespace sightline::cli
