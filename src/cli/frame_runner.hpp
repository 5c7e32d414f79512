// One job of a run: read, detect and write.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/console.hpp"
#include "cli/notes.hpp"
#include "cli/run_plan.hpp"
#include "cli/run_record.hpp"
#include "cli/summary.hpp"
#include "cli/sweeps.hpp"
#include "sightline/head_decoder.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::cli {

/// What the workers of a run share.
struct RunState {
  const RunPlan& plan;
  RunRecord& record;
  Progress& progress;
  Notes& notes;
  Summary& summary;
};

class FrameRunner {
 public:
  FrameRunner(Pipeline& pipeline, const RunState& run)
      : pipeline_(pipeline), run_(run), sweeps_(pipeline, run.plan.jobs) {}

  /// Runs a job of the plan and records it. Each frame writes all of its outputs or changes none.
  /// A batch ends at the first frame that fails, or when a stop is requested.
  Status run(std::size_t index);

 private:
  Status run_cloud(std::size_t index);
  Status run_table(const Job& job);
  Status run_tensors(std::size_t index);
  /// Checks all frames before any is written.
  Result<std::vector<Job>> plan_frames(const Job& job, std::int64_t batch) const;
  template <class Input>
  Status detect(const Job& job, const Input& input);
  Status finish_frame(const Job& job, const std::vector<std::string>& class_names,
                      const std::vector<Extra>& candidate_extras, std::int64_t points = 0);
  void add_table_notes(const Job& job, const io::BoxTable& table);

  Pipeline& pipeline_;
  RunState run_;
  SweepFeeder sweeps_;
  /// Made for the first file of tensors. It decodes nothing, but tells what the head reads.
  std::optional<HeadDecoder> head_;

  // Of the present frame.
  Detections detections_;
  std::vector<StageTime> times_;
};

}  // namespace sightline::cli
