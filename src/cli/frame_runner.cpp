#include "cli/frame_runner.hpp"

#include <algorithm>
#include <utility>

#include "cli/class_names.hpp"
#include "cli/cloud_advice.hpp"
#include "cli/frame_writer.hpp"
#include "cli/stop_signals.hpp"
#include "core/batch.hpp"
#include "core/errors.hpp"
#include "io/file.hpp"
#include "pipeline/learned_head.hpp"
#include "pipeline/stopwatch.hpp"
#include "sightline/io/tensor_file.hpp"

namespace sightline::cli {
namespace {

/// Turns labels that are a table's own names into indices of `classes`, if there are any.
Status relabel(io::BoxTable& table, const std::vector<std::string>& classes) {
  if (classes.empty()) return {};
  std::vector<std::int32_t> indices;
  for (const std::string& name : table.class_names) {
    const std::optional<std::int32_t> index = find_class(classes, name);
    if (!index) {
      return invalid_argument("a label is {}, expected one of the config's classes: {}",
                              io::excerpt(name), listed(classes));
    }
    indices.push_back(*index);
  }
  if (!indices.empty()) {
    for (std::int32_t& label : table.candidates.labels) label = indices[label];
  }
  table.class_names = classes;
  return {};
}

/// For tensors that a head has checked.
HeadTensors frame_of_batch(HeadTensors tensors, std::int64_t index) {
  for (NamedTensor& named : tensors) {
    if (named.tensor.shape.rank() == 4) named.tensor = frame_in_batch(named.tensor, index);
  }
  return tensors;
}

}  // namespace

Status FrameRunner::run(std::size_t index) {
  const Job& job = run_.plan.jobs[index];
  SIGHTLINE_TRY(job.kind.status());
  detections_.extras.clear();
  if (job.holds(InputKind::kTensors)) return run_tensors(index);
  SIGHTLINE_TRY(job.holds(InputKind::kCloud) ? run_cloud(index) : run_table(job));
  return run_.record.add(index, 1);
}

Status FrameRunner::run_cloud(std::size_t index) {
  const Job& job = run_.plan.jobs[index];
  const PipelineConfig& config = pipeline_.config();
  sweeps_.catch_up(index);
  Stopwatch stopwatch;
  const Result<io::PointCloud> cloud = load_scan(job, config);
  SIGHTLINE_TRY(cloud.status());
  times_ = {stopwatch.lap(job.input.empty() ? "simulate" : "read")};
  SIGHTLINE_TRY(detect(job, make_frame(job, *cloud)));
  sweeps_.mark_as_taken(index);
  for (const Advice& advice : cloud_advice(*cloud, config, detections_)) {
    run_.notes.add(job.source(), advice.text, advice.topic);
  }
  return finish_frame(job, config.classes, pipeline_.candidates().extras, cloud->size());
}

Status FrameRunner::run_table(const Job& job) {
  Stopwatch stopwatch;
  Result<io::BoxTable> table = io::read_box_table(job.input);
  SIGHTLINE_TRY(table.status());
  add_table_notes(job, *table);
  SIGHTLINE_TRY(prefixed(job.input.native(), relabel(*table, pipeline_.config().classes)));
  times_ = {stopwatch.lap("read")};
  SIGHTLINE_TRY(detect(job, table->candidates.view()));
  Result<io::BoxTable> kept = io::select_rows(*table, detections_.candidate_indices);
  SIGHTLINE_TRY(kept.status());
  detections_.extras = std::move(kept->extras);
  return finish_frame(job, table->class_names, table->extras);
}

Status FrameRunner::run_tensors(std::size_t index) {
  const Job& job = run_.plan.jobs[index];
  const PipelineConfig& config = pipeline_.config();
  if (!is_learned(config.head.type)) {
    return invalid_argument("{}: head.type is {} in {}, expected anchor or center for head tensors",
                            job.input.native(), to_string(config.head.type),
                            run_.plan.arguments.config.filename().native());
  }
  if (!head_) {
    Result<HeadDecoder> head = make_head_decoder(config.head);
    SIGHTLINE_TRY(head.status());
    head_ = *std::move(head);
  }
  const HeadDecoder& head = *head_;
  Stopwatch stopwatch;
  const Result<io::TensorFile> file = io::read_tensors(job.input, {head.tensor_names()});
  SIGHTLINE_TRY(file.status());
  const Result<std::int64_t> batch = head.batch_size(file->tensors());
  SIGHTLINE_TRY(prefixed(job.input.native(), batch.status()));
  const Result<std::vector<Job>> frames = plan_frames(job, *batch);
  SIGHTLINE_TRY(frames.status());
  StageTime read = stopwatch.lap("read");
  read.seconds /= static_cast<double>(*batch);
  for (const Job& frame : *frames) {
    if (frame.frame > 0 && stop_requested()) return {};
    times_ = {read};
    SIGHTLINE_TRY(detect(frame, frame_of_batch(file->tensors(), frame.frame.value_or(0))));
    SIGHTLINE_TRY(finish_frame(frame, config.classes, pipeline_.candidates().extras));
  }
  return run_.record.add(index, *batch);
}

Result<std::vector<Job>> FrameRunner::plan_frames(const Job& job, std::int64_t batch) const {
  if (batch < 1 || batch > kMaxBatchFrames) {
    return invalid_argument("{}: the batch has {} frames, expected 1 to {}", job.input.native(),
                            batch, kMaxBatchFrames);
  }
  std::vector<Job> frames = job.frames(batch);
  for (Job& frame : frames) {
    if (batch > 1) SIGHTLINE_TRY(run_.plan.claims.check(frame));
    SIGHTLINE_TRY(find_pose(run_.plan, frame));
  }
  return frames;
}

template <class Input>
Status FrameRunner::detect(const Job& job, const Input& input) {
  SIGHTLINE_TRY(prefixed(job.input.empty() ? job.name() : job.input.native(),
                         pipeline_.run(input, detections_)));
  times_.insert(times_.end(), detections_.stage_times.begin(), detections_.stage_times.end());
  return {};
}

Status FrameRunner::finish_frame(const Job& job, const std::vector<std::string>& class_names,
                                 const std::vector<Extra>& candidate_extras, std::int64_t points) {
  const FrameResult result{pipeline_, detections_, class_names, candidate_extras, points};
  SIGHTLINE_TRY(run_.record.write_outputs(
      job.outputs(), [&] { return write_frame(run_.plan, job, result, run_.notes, times_); }));
  run_.summary.add_frame(job, detections_, points, times_);
  return {};
}

void FrameRunner::add_table_notes(const Job& job, const io::BoxTable& table) {
  run_.notes.add_losses(job.input, table);
  const PipelineConfig& config = pipeline_.config();
  if (io::format_suffix(job.input) == ".npy" && config.head.type != HeadType::kBoxes &&
      !run_.plan.arguments.npy) {
    run_.notes.add(job.input,
                   "8 or 9 columns are read as boxes; --npy cloud reads them as points, "
                   "and --npy boxes says that this is right");
  }
  const auto by_class = [](const NmsStep& step) {
    return step.per_class || step.per_task || !step.separate_classes.empty();
  };
  if (std::none_of(config.nms.begin(), config.nms.end(), by_class)) return;
  run_.notes.add_missing_labels(job.input, table);
  // A config's classes are matched in any letter case.
  if (config.classes.empty()) run_.notes.add_similar_names(job.input, table);
}

}  // namespace sightline::cli
