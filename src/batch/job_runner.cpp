#include "batch/job_runner.hpp"

#include <algorithm>

#include "batch/camera_crop.hpp"
#include "batch/cloud_advice.hpp"
#include "batch/sequence_files.hpp"
#include "core/errors.hpp"
#include "io/file.hpp"
#include "sightline/io/classes.hpp"
#include "sightline/io/tensor_file.hpp"

namespace sightline::io::batch {

void JobRunner::run(std::size_t place) {
  const Stretch sequence = sequence_around(plan_, place);
  if (plan_.tracks()) start_sequence();
  later_ = {place + 1, sequence.end};
  for (std::size_t at = sequence.first; at < sequence.end && !reporter_.stop_requested(); ++at) {
    is_replay_ = at < place;
    run_job(at);
  }
}

void JobRunner::start_sequence() {
  pipeline_.reset();
  sequence_.reset();
}

void JobRunner::run_job(std::size_t place) {
  place_ = place;
  share_left_ = 1;
  was_stopped_ = false;
  times_ = {};
  const Status status = catch_out_of_memory([&] {
    SIGHTLINE_TRY(job().kind.status());
    const Result<std::int64_t> frames = job().is_bag()                    ? run_bag()
                                        : job().holds(FileKind::kCloud)   ? run_cloud()
                                        : job().holds(FileKind::kTensors) ? run_tensors()
                                                                          : run_table();
    const bool is_done = frames.ok() && *frames != 0 && !is_replay_;
    return is_done ? folder_.finish(job(), *frames) : frames.status();
  });
  // A finished frame that now fails is a failure like any other, and changes those after it.
  if (is_replay_ && status.ok()) return;
  if (!status.ok()) fail(job().name(), job().key, status);
  if (!was_stopped_ && !is_replay_) reporter_.advance(job(), share_left_, /*has_ended=*/true);
}

void JobRunner::fail(const std::string& name, const std::string& stem, const Status& status) {
  reporter_.fail(place_, name, status);
  const Status withdrawn = folder_.withdraw(job(), stem);
  if (!withdrawn.ok()) reporter_.note(withdrawn.message());
}

FrameLabel JobRunner::label_of(std::int64_t frame, std::int64_t frames) const {
  const bool is_numbered = job().is_bag() || frames > 1;
  return {job().stem(frame, frames),
          job().camera_source(frame, frames),
          job().name() + (is_numbered ? fmt::format(", frame {}", frame) : ""),
          plan_.config.classes,
          {},
          {}};
}

Status JobRunner::take_detections() {
  sequence_.take(detections_);
  if (!moves_output()) return {};
  moved_ = static_cast<const Candidates&>(detections_);
  SIGHTLINE_TRY(move_to_output(plan_.config, moved_));
  moved_.frame.world_from_sensor.reset();
  return {};
}

Status JobRunner::finish_frame(const FrameLabel& label) {
  if (is_replay_) return {};
  times_.add(detections_.stage_times);
  // If this run is cut short, a resumed one must not keep what followed from an earlier try.
  for (; later_.first < later_.end; ++later_.first) {
    SIGHTLINE_TRY(folder_.reopen(plan_.jobs[later_.first]));
  }
  // A result repeats a pose only if its table had one. The others are in --poses or the bag.
  if (!job().holds(FileKind::kBoxTable)) detections_.frame.world_from_sensor.reset();
  SIGHTLINE_TRY(folder_.write(job(), job().outputs(label.stem, plan_.options), [&] {
    return write_frame(plan_, job(), label, pipeline_, detections_, output(), sequence_, reporter_,
                       times_);
  }));
  times_.lap("write");
  reporter_.add_frame(detections_, label.points.value_or(0), label.unseen_points, times_.stages);
  return {};
}

Result<std::vector<Note>> JobRunner::run_points(Frame frame, const std::vector<Scan>& scans,
                                                FrameLabel& label) {
  std::int64_t points = frame.points.count;
  SIGHTLINE_TRY(crop_to_camera(plan_, label.source, frame, cropped_));
  if (plan_.crops_to_camera()) times_.lap("crop");
  label.unseen_points = points - frame.points.count;
  for (const Scan& scan : scans) points += scan.points.count;
  label.points = points;
  const RigFrame rig = as_rig_frame(frame, scans, plan_.config);
  SIGHTLINE_TRY(scans.empty() ? pipeline_.run(frame, detections_)
                              : pipeline_.run_clouds(rig, detections_));
  // A bag's index counts these, since it also knows the scans that reach no frame.
  detections_.dropped.missing_scans = detections_.dropped.late_scans = 0;
  SIGHTLINE_TRY(take_detections());
  return cloud_advice(rig, plan_.config, detections_);
}

Result<std::int64_t> JobRunner::run_cloud() {
  if (!plan_.tracks()) sweeps_.catch_up(place_);
  times_ = {};
  const Result<PointCloud> cloud = load_scan(job(), plan_);
  SIGHTLINE_TRY(cloud.status());
  const bool is_simulated = job().input.empty();
  times_.lap(is_simulated ? "simulate" : "read");
  FrameLabel label = label_of();
  const std::string name = is_simulated ? job().name() : job().input.native();
  Frame frame = frame_of_cloud(job(), *cloud);
  static_cast<FrameContext&>(frame) = sequence_.timed(context_of(job().pose), job().tick);
  const Result<std::vector<Note>> on_points = run_points(frame, {}, label);
  SIGHTLINE_TRY(prefixed(name, on_points.status()));
  sweeps_.mark_as_taken(place_);
  for (const Result<std::vector<Note>>& advice :
       {reading_advice(*cloud, plan_.config.input), on_points}) {
    SIGHTLINE_TRY(prefixed(name, advice.status()));
    reporter_.note(job().source(), *advice);
  }
  SIGHTLINE_TRY(finish_frame(label));
  return 1;
}

Result<std::int64_t> JobRunner::run_table() {
  Result<BoxTable> table = read_job_table(plan_, job(), reporter_);
  SIGHTLINE_TRY(table.status());
  add_table_notes(*table);
  SIGHTLINE_TRY(prefixed(job().input.native(), adopt_classes(*table, plan_.config.classes)));
  if (const auto& frames = job().listed_frames) return run_listed_frames(*table, *frames);
  // Only a tracker needs them at planning, for which every table would be read twice.
  if (const auto frames = several_frames_of(table->candidates); !frames.empty()) {
    return run_listed_frames(*table, frames);
  }
  SIGHTLINE_TRY(
      prefixed(job().input.native(), run_boxes(table->candidates, job().pose, job().tick)));
  FrameLabel label = label_of();
  label.class_names = table->class_names;
  if (!moves_output()) label.frame_id = table->frame_id;
  SIGHTLINE_TRY(finish_frame(label));
  return 1;
}

Status JobRunner::run_boxes(const Candidates& boxes, const std::optional<FramePose>& row,
                            std::int64_t tick) {
  CandidatesView view = boxes.view();
  const Result<FrameContext> context = context_of_table(job(), boxes, row);
  SIGHTLINE_TRY(context.status());
  view.frame = sequence_.timed(*context, tick);
  times_.lap("read");
  SIGHTLINE_TRY(pipeline_.run(view, detections_));
  SIGHTLINE_TRY(take_detections());
  detections_.frame.world_from_sensor = boxes.frame.world_from_sensor;
  // Beside boxes of the world's frame, a pose would have them moved a second time.
  if (plan_.config.output.frame == OutputFrame::kSensor) {
    moved_.frame.world_from_sensor = boxes.frame.world_from_sensor;
  }
  return {};
}

void JobRunner::add_table_notes(const BoxTable& table) {
  std::vector<Note> notes = reading_notes(table);
  const auto by_class = [](const NmsStep& step) { return step.reads_labels(); };
  if (std::any_of(plan_.config.nms.begin(), plan_.config.nms.end(), by_class)) {
    for (const Note& note : class_notes(table)) notes.push_back(note);
  }
  reporter_.note(job().input, notes);
}

Result<std::int64_t> JobRunner::run_tensors() {
  const std::string& input = job().input.native();
  if (plan_.head.input != HeadInput::kTensors) {
    return invalid_argument("{}: the head of {} reads no tensors, expected anchor, center or query",
                            input, plan_.options.config.filename().native());
  }
  const Result<TensorFile> file = read_tensors(input, {plan_.head.tensor_names()});
  SIGHTLINE_TRY(file.status());
  const Result<std::int64_t> frames = pipeline_.batch_size(file->tensors());
  SIGHTLINE_TRY(prefixed(input, frames.status()));
  if (*frames < 1 || *frames > kMaxBatchFrames) {
    return invalid_argument("{}: the batch has {} frames, expected 1 to {}", input, *frames,
                            kMaxBatchFrames);
  }
  // All frames are checked before any is written.
  std::vector<FrameContext> contexts;
  for (std::int64_t frame = 0; frame < *frames; ++frame) {
    if (*frames > 1) SIGHTLINE_TRY(plan_.check_stem(job().stem(frame, *frames), job()));
    const Result<std::optional<FramePose>> pose = plan_.pose_of(job().source(frame, *frames));
    SIGHTLINE_TRY(pose.status());
    contexts.push_back(context_of(*pose));
  }
  times_.lap("read");
  const StageTime read{"read", times_.stages.back().seconds / static_cast<double>(*frames)};
  for (std::int64_t frame = 0; frame < *frames; ++frame) {
    was_stopped_ = frame > 0 && reporter_.stop_requested();
    if (was_stopped_) return 0;
    times_.stages = {read};
    if (frame > 0) sequence_.add_tick();
    const FrameContext context = sequence_.timed(contexts[frame], job().tick);
    SIGHTLINE_TRY(prefixed(input, pipeline_.run(file->tensors(), frame, context, detections_)));
    SIGHTLINE_TRY(prefixed(input, take_detections()));
    SIGHTLINE_TRY(finish_frame(label_of(frame, *frames)));
  }
  return *frames;
}

}  // namespace sightline::io::batch
