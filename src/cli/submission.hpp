// A nuScenes submission from the results of a run.
#pragma once

#include <string>

#include "cli/run_record.hpp"

namespace sightline::cli {

/// Reads back the CSV of each finished frame that has a sample token, so that a resumed run gives
/// the same file. Returns the line for the summary.
Result<std::string> write_submission(const RunPlan& plan, const RunRecord& record);

}  // namespace sightline::cli
