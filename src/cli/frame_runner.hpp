// One job of a run: read, detect, draw and write.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/console.hpp"
#include "cli/inputs.hpp"
#include "cli/notes.hpp"
#include "cli/summary.hpp"
#include "sightline/head_decoder.hpp"
#include "sightline/io/box_table.hpp"
#include "sightline/io/cloud.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::cli {

class FrameRunner {
 public:
  FrameRunner(Pipeline& pipeline, std::string config_name, Notes& notes, OutputClaims& claims)
      : pipeline_(pipeline),
        notes_(notes),
        claims_(claims),
        config_name_(std::move(config_name)),
        known_classes_(pipeline.config().classes) {}

  /// Writes all of a frame's outputs and adds it to `summary`, or fails and changes none. A batch
  /// stops at the first frame that fails.
  Status run(const Job& job, Summary& summary);

 private:
  Status run_cloud(const Job& job);
  Status run_table(const Job& job);
  Status run_tensors(const Job& job, Summary& summary);
  /// Claims the outputs of all frames before any is written.
  Result<std::vector<Job>> plan_frames(const Job& job, std::int64_t batch);
  Status finish_frame(const Job& job, Summary& summary);
  template <class Input>
  Status detect(const Job& job, const Input& input);
  void add_table_notes(const Job& job, const io::BoxTable& table);
  Status write_outputs(const Job& job);
  Status write_picture(const Job& job);
  /// Gives the time since the last stage ended to this one.
  void end_stage(std::string_view name);

  Pipeline& pipeline_;
  Notes& notes_;
  OutputClaims& claims_;
  std::string config_name_;
  std::vector<std::string> known_classes_;
  /// Made for the first file of tensors. It decodes nothing, but tells what the head reads.
  std::optional<HeadDecoder> head_;

  // Of the present frame.
  io::PointCloud cloud_;
  std::vector<std::string> class_names_;
  Detections detections_;
  std::vector<StageTime> times_;
  Clock::time_point stage_start_;
};

}  // namespace sightline::cli
