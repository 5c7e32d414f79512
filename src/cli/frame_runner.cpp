#include "cli/frame_runner.hpp"

#include <algorithm>
#include <utility>

#include "cli/class_names.hpp"
#include "core/errors.hpp"
#include "io/file.hpp"
#include "pipeline/learned_head.hpp"
#include "sightline/io/picture.hpp"
#include "sightline/io/simulated_scan.hpp"
#include "sightline/io/tensor_file.hpp"

namespace sightline::cli {
namespace {

/// Turns labels that are a table's own names into indices of `classes`. If the config lists no
/// classes, they are the names met so far, which keeps a class's colour from picture to picture.
Status relabel(io::BoxTable& table, std::vector<std::string>& classes, bool may_add) {
  constexpr std::size_t kMostRemembered = 256;
  if (may_add &&
      (table.class_names.empty() || classes.size() + table.class_names.size() > kMostRemembered)) {
    return {};
  }
  std::vector<std::int32_t> indices;
  for (const std::string& name : table.class_names) {
    if (may_add && std::count(classes.begin(), classes.end(), name) == 0) classes.push_back(name);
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

/// The candidates that reached NMS and were not kept. All `decoded` ones have passed the filter.
Candidates suppressed_candidates(const Pipeline& pipeline, const Detections& detections,
                                 bool decoded) {
  const Candidates& all = pipeline.candidates();
  std::vector<bool> kept(all.size());
  for (const std::int64_t index : detections.candidate_indices) kept[index] = true;
  const HeadConfig& head = pipeline.config().head;
  Candidates others;
  for (std::int64_t i = 0; i < all.size(); ++i) {
    if (!kept[i] && (decoded || all.scores[i] >= head.score_threshold)) {
      others.push_back(all.boxes[i], all.scores[i], all.labels[i]);
    }
  }
  return others;
}

/// For tensors that a head has checked.
HeadTensors frame_of_batch(HeadTensors tensors, std::int64_t index) {
  for (NamedTensor& named : tensors) {
    ConstTensorView& view = named.tensor;
    if (view.shape.rank() != 4) continue;
    view.data = static_cast<const char*>(view.data) + index * view.strides[0] * size_of(view.type);
    view.shape[0] = 1;
  }
  return tensors;
}

}  // namespace

Status FrameRunner::run(const Job& job, Summary& summary) {
  cloud_ = {};
  detections_.extras.clear();
  times_.clear();
  stage_start_ = Clock::now();

  const Result<InputKind> kind = job.kind();
  if (!kind.ok()) return kind.status();
  if (*kind == InputKind::kTensors) return run_tensors(job, summary);
  SIGHTLINE_TRY(*kind == InputKind::kCloud ? run_cloud(job) : run_table(job));
  return finish_frame(job, summary);
}

Status FrameRunner::finish_frame(const Job& job, Summary& summary) {
  SIGHTLINE_TRY(write_outputs(job));
  end_stage("write");
  summary.add_frame(job, detections_, cloud_.size(), times_);
  return {};
}

Status FrameRunner::run_tensors(const Job& job, Summary& summary) {
  const PipelineConfig& config = pipeline_.config();
  if (!is_learned(config.head.type)) {
    return invalid_argument("{}: head.type is {} in {}, expected anchor or center for head tensors",
                            job.input.native(), to_string(config.head.type), config_name_);
  }
  if (!head_) {
    Result<HeadDecoder> head = make_head_decoder(config.head);
    SIGHTLINE_TRY(head.status());
    head_ = *std::move(head);
  }
  const HeadDecoder& head = *head_;
  const Result<io::TensorFile> file = io::read_tensors(job.input, {head.tensor_names()});
  SIGHTLINE_TRY(file.status());
  const Result<std::int64_t> batch = head.batch_size(file->tensors());
  SIGHTLINE_TRY(prefixed(job.input.native(), batch.status()));
  const Result<std::vector<Job>> frames = plan_frames(job, *batch);
  SIGHTLINE_TRY(frames.status());
  class_names_ = config.classes;
  end_stage("read");
  StageTime read = times_.back();
  read.seconds /= static_cast<double>(*batch);
  for (const Job& frame : *frames) {
    times_ = {read};
    SIGHTLINE_TRY(detect(frame, frame_of_batch(file->tensors(), frame.frame.value_or(0))));
    SIGHTLINE_TRY(finish_frame(frame, summary));
  }
  return {};
}

Result<std::vector<Job>> FrameRunner::plan_frames(const Job& job, std::int64_t batch) {
  constexpr std::int64_t kMostFrames = 10'000;
  if (batch < 1 || batch > kMostFrames) {
    return invalid_argument("{}: the batch has {} frames, expected 1 to {}", job.input.native(),
                            batch, kMostFrames);
  }
  if (batch == 1) return std::vector{job};
  std::vector<Job> frames;
  for (std::int64_t index = 0; index < batch; ++index) {
    SIGHTLINE_TRY(claims_.claim(frames.emplace_back(job.of_frame(index))));
  }
  return frames;
}

Status FrameRunner::run_cloud(const Job& job) {
  if (job.input.empty()) {
    cloud_ = {{"x", "y", "z", "intensity"}, io::simulate_street_scan().points};
    end_stage("simulate");
  } else {
    Result<io::PointCloud> cloud =
        io::read_cloud(job.input, {pipeline_.config().input.values_per_point});
    if (!cloud.ok()) return cloud.status();
    cloud_ = *std::move(cloud);
    end_stage("read");
  }
  class_names_ = pipeline_.config().classes;
  return detect(job, Frame(cloud_.view()));
}

Status FrameRunner::run_table(const Job& job) {
  Result<io::BoxTable> table = io::read_box_table(job.input);
  if (!table.ok()) return table.status();
  add_table_notes(job, *table);
  const bool any_class = pipeline_.config().classes.empty();
  SIGHTLINE_TRY(prefixed(job.input.native(), relabel(*table, known_classes_, any_class)));
  class_names_ = table->class_names;
  end_stage("read");
  SIGHTLINE_TRY(detect(job, table->candidates.view()));
  Result<io::BoxTable> kept = io::select_rows(*table, detections_.candidate_indices);
  if (kept.ok()) detections_.extras = std::move(kept->extras);
  return kept.status();
}

template <class Input>
Status FrameRunner::detect(const Job& job, const Input& input) {
  SIGHTLINE_TRY(prefixed(job.input.empty() ? job.name() : job.input.native(),
                         pipeline_.run(input, detections_)));
  times_.insert(times_.end(), detections_.stage_times.begin(), detections_.stage_times.end());
  stage_start_ = Clock::now();
  return {};
}

void FrameRunner::add_table_notes(const Job& job, const io::BoxTable& table) {
  notes_.add_losses(job.input, table);
  const PipelineConfig& config = pipeline_.config();
  const auto by_class = [](const NmsStep& step) {
    return step.per_class || step.per_task || !step.separate_classes.empty();
  };
  if (std::none_of(config.nms.begin(), config.nms.end(), by_class)) return;
  notes_.add_missing_labels(job.input, table);
  // A config's classes are matched in any letter case.
  if (config.classes.empty()) notes_.add_similar_names(job.input, table);
}

Status FrameRunner::write_outputs(const Job& job) {
  const auto write_table = [&] { return io::write_csv(job.table, detections_, class_names_); };
  if (!job.picture.empty()) {
    // The table comes last, so that its presence means that the frame is complete.
    return io::undo_on_failure(job.picture, [&] {
      const Status drawn = write_picture(job);
      return drawn.ok() ? write_table() : drawn;
    });
  }
  SIGHTLINE_TRY(write_table());
  const std::filesystem::path picture = std::filesystem::path(job.table).replace_extension(".png");
  if (std::error_code ignored; std::filesystem::is_regular_file(picture, ignored)) {
    notes_.add(
        picture,
        "this picture, like any others there, is from an earlier run; --picture draws them anew");
  }
  return {};
}

Status FrameRunner::write_picture(const Job& job) {
  io::Scene scene;
  scene.title = job.name();
  scene.subtitle =
      fmt::format("{} kept of {}  ·  {}", counted(detections_.size(), "box", "boxes"),
                  counted(detections_.candidate_count, "candidate", "candidates"), config_name_);
  if (!cloud_.fields.empty()) {
    scene.subtitle = counted(cloud_.size(), "point", "points") + "  ·  " + scene.subtitle;
    scene.points = pipeline_.prepared().points;  // In the frame of the boxes.
  }
  scene.boxes = {detections_.boxes, detections_.scores, detections_.labels, {}};
  const bool decoded =
      is_learned(pipeline_.config().head.type) && *job.kind() != InputKind::kBoxTable;
  scene.suppressed = suppressed_candidates(pipeline_, detections_, decoded);
  scene.class_names = class_names_;
  const Result<io::Image> image = io::draw_top_down(scene);
  if (!image.ok()) return prefixed(job.picture.native(), image.status());
  SIGHTLINE_TRY(io::write_png(job.picture, *image));
  end_stage("picture");
  return {};
}

void FrameRunner::end_stage(std::string_view name) {
  const Clock::time_point start = std::exchange(stage_start_, Clock::now());
  times_.push_back({name, std::chrono::duration<double>(stage_start_ - start).count()});
}

}  // namespace sightline::cli
