// A frame's files.
#pragma once

#include <string>
#include <vector>

#include "cli/notes.hpp"
#include "cli/run_plan.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::cli {

/// Views of what a pipeline has just made.
struct FrameResult {
  const Pipeline& pipeline;
  const Detections& detections;
  const std::vector<std::string>& class_names;
  /// Of the pipeline's candidates.
  const std::vector<Extra>& candidate_extras;
  std::int64_t points;
};

/// Writes all of the job's outputs, or fails and changes none. Adds to `times` how long it took.
Status write_frame(const RunPlan& plan, const Job& job, const FrameResult& result, Notes& notes,
                   std::vector<StageTime>& times);

}  // namespace sightline::cli
