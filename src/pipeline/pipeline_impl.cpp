#include "pipeline/pipeline_impl.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "core/room_ahead.hpp"
#include "core/table.hpp"
#include "heads/boxes/boxes_head.hpp"
#include "pipeline/undo.hpp"
#include "steps/filter/box_filter.hpp"

namespace sightline {
namespace {

constexpr std::string_view kOperation = "pipeline";

void name_extras(const HeadSpec& head, Candidates& table) {
  for (const std::string& name : head.extras) table.extras.push_back({name});
}

/// A head or a step may time parts of itself, which the report has from `first_part` on.
StageTime without_parts(StageTime whole, const FrameReport& report, std::size_t first_part) {
  for (std::size_t part = first_part; part < report.stage_times.size(); ++part) {
    whole.seconds -= report.stage_times[part].seconds;
  }
  return whole;
}

}  // namespace

// cloud -> preprocessing, voxels -> network -> head -> steps -> detections
Status Pipeline::Impl::run_stages(const Entry& entry, Detections& detections) {
  FrameReport& report = detections;
  HeadFrame frame = entry.head;
  if (entry.cloud != nullptr) {
    SIGHTLINE_TRY(input.run(*entry.cloud, entry.scans, network.input_memory(),
                            network.takes_counts_on_device()));
    report.dropped = input.prepared().dropped;
    report.stage_times = input.prepared().stage_times;
    frame.points = &input.model_points();
    frame.parts = &input.parts();
  }

  Stopwatch stopwatch;
  if (entry.cloud != nullptr && head_spec().input == HeadInput::kTensors) {
    SIGHTLINE_TRY(input.check_suits_network());
    if (const Status ran = network.run(input.prepared()); !ran.ok()) return settle(ran, report);
    report.stage_times.push_back(stopwatch.lap("network"));
    frame.tensors = &network.outputs();
  }

  Source& source = frame.boxes != nullptr ? live_.ready_made : live_.own;
  const Status proposed = propose(source, entry.is_queued ? nullptr : &frame, stopwatch, report);
  SIGHTLINE_TRY(entry.cloud != nullptr ? settle(proposed, report) : proposed);
  if (entry.cloud != nullptr) SIGHTLINE_TRY(input.place_labels(report));
  source.candidates.frame = entry.context;

  table_.start(source.candidates, source.head->spec().filters);
  const std::size_t done = &source == &live_.own ? live_.device_steps.apply(table_, report) : 0;
  const std::size_t earlier_stages = report.stage_times.size();
  for (std::size_t step = done; step < live_.steps.size(); ++step) {
    SIGHTLINE_TRY(live_.steps[step]->run(table_, report));
  }
  table_.finish(detections);
  SIGHTLINE_TRY(move_to_output(config, detections));
  report.stage_times.insert(
      report.stage_times.begin() + static_cast<std::ptrdiff_t>(earlier_stages),
      without_parts(stopwatch.lap("nms"), report, earlier_stages));

  for (const auto& step : live_.steps) step->commit();
  return {};
}

/// What a device found wrong in the stages before the head goes before the `later` failure.
Status Pipeline::Impl::settle(const Status& later, FrameReport& report) {
  SIGHTLINE_TRY(input.settle(report.dropped));
  if (head_spec().input == HeadInput::kTensors) SIGHTLINE_TRY(network.settle());
  return later;
}

Status Pipeline::Impl::run(const Entry& entry, Detections& detections) {
  bool took_cloud = false;
  const auto attempt = [&] {
    SIGHTLINE_TRY(check_none_enqueued());
    SIGHTLINE_TRY(check_takes(entry));
    took_cloud = entry.cloud != nullptr;
    // The rows stay for now, since the caller's boxes may view them.
    detections.candidate_count = 0;
    detections.dropped = {};
    detections.stage_times.clear();
    detections.point_ground.clear();
    detections.point_clusters.clear();
    return run_stages(entry, detections);
  };
  return run_or_undo(attempt, [&] {
    if (took_cloud) {
      input.abandon_frame();
      network.abandon_frame();
    }
    detections.clear();
    forget_candidates();
  });
}

Status Pipeline::Impl::enqueue(const HeadTensors& tensors, std::optional<std::int64_t> index) {
  SIGHTLINE_TRY(check_none_enqueued());
  SIGHTLINE_TRY(check_takes({{}, nullptr, {nullptr, nullptr, &tensors}}));
  if (live_.queued_head == nullptr) {
    SIGHTLINE_TRY(live_.own.head->batch_size(tensors).status());
    enqueued_tensors_ = tensors;
    enqueued_index_ = index;
    has_enqueued_ = true;
    return {};
  }
  const Result<Enqueued> enqueued = live_.queued_head->queue().enqueue(tensors, index);
  SIGHTLINE_TRY(enqueued.status());
  (*enqueued == Enqueued::kCaptured ? has_captured_ : has_enqueued_) = true;
  return {};
}

Status Pipeline::Impl::collect(const FrameContext& frame, Detections& detections) {
  if (!std::exchange(has_enqueued_, false) && !has_captured_) {
    detections.clear();
    forget_candidates();
    return catch_out_of_memory([] {
      return invalid_argument("{}: there is no frame to collect, expected a call to enqueue first",
                              kOperation);
    });
  }
  if (live_.queued_head != nullptr)
    return run({frame, nullptr, {}, /*is_queued=*/true}, detections);
  return run({frame, nullptr, {nullptr, nullptr, &enqueued_tensors_, enqueued_index_}}, detections);
}

Status Pipeline::Impl::check_none_enqueued() const {
  if (!has_enqueued_) return {};
  return invalid_argument("{}: a frame is enqueued, expected a call to collect first", kOperation);
}

Status Pipeline::Impl::prepare(const Frame& frame, const std::vector<Scan>* scans,
                               FrameMemory* memory) {
  return run_or_undo([&] { return input.run(frame, scans, memory); },
                     [&] { input.abandon_frame(); });
}

Status Pipeline::Impl::propose(Source& source, const HeadFrame* frame, Stopwatch& stopwatch,
                               FrameReport& report) {
  last_ = &source;
  const std::size_t earlier_stages = report.stage_times.size();
  Candidates& table = source.candidates;
  SIGHTLINE_TRY(frame != nullptr ? source.head->run(*frame, table, report)
                                 : live_.queued_head->collect(table, report));
  SIGHTLINE_TRY(check_columns(table));
  if (static_cast<std::int64_t>(table.labels.size()) != table.size()) {
    return invalid_argument("{}: the head gave no labels, expected one for each box", kOperation);
  }
  report.candidate_count += table.size();
  SIGHTLINE_TRY(live_.capacity.admit(table.size(),
                                     [this](std::int64_t count) { return reserve_steps(count); }));
  // Only now, since the caller's boxes may have viewed the table.
  make_room_ahead([&] { table.reserve(live_.capacity.count()); });

  report.stage_times.push_back(without_parts(stopwatch.lap("head"), report, earlier_stages));
  return {};
}

Status Pipeline::Impl::check_takes(const Entry& entry) const {
  const HeadInput takes = head_spec().input;
  const std::string_view type = to_string(config.head.type);
  if (entry.head.tensors != nullptr && takes != HeadInput::kTensors) {
    return invalid_argument(
        "{}: the input is head tensors, expected {}boxes, since head.type is '{}'", kOperation,
        takes == HeadInput::kCloud ? "a cloud or " : "", type);
  }
  if (entry.cloud != nullptr && takes == HeadInput::kBoxes) {
    return invalid_argument("{}: the input is a cloud, expected boxes, since head.type is '{}'",
                            kOperation, type);
  }
  if (entry.cloud != nullptr && takes == HeadInput::kTensors && !network.connected()) {
    return invalid_argument(
        "{}: the input is a cloud, expected head tensors or boxes, since no network is set",
        kOperation);
  }
  return {};
}

Result<std::int64_t> Pipeline::Impl::batch_size(const HeadTensors& tensors) const {
  SIGHTLINE_TRY(check_takes({{}, nullptr, {nullptr, nullptr, &tensors}}));
  return live_.own.head->batch_size(tensors);
}

void Pipeline::Impl::reset() {
  input.reset();
  for (const auto& step : live_.steps) step->reset();
}

Candidates Pipeline::Impl::removed_candidates(const Detections& detections) const {
  const Candidates& all = candidates();
  DropCounts unused;
  BoxFilter filter =
      last_->head->spec().filters ? BoxFilter({}, {}) : BoxFilter(config.head, head_spec());
  std::vector<std::int64_t> rows = filter.run(all, unused);
  std::vector<std::int64_t> kept = detections.candidate_indices;
  std::sort(kept.begin(), kept.end());
  const auto is_kept = [&](std::int64_t row) {
    return std::binary_search(kept.begin(), kept.end(), row);
  };
  rows.erase(std::remove_if(rows.begin(), rows.end(), is_kept), rows.end());
  Candidates removed;
  removed.select(all, rows);
  return removed;
}

Pipeline::Impl::Impl(PipelineConfig settings, Context where)
    : config(std::move(settings)), context(std::move(where)), network(context) {}

Status Pipeline::Impl::make_stages() {
  Result<Detector> detector = make_detector(config, context);
  SIGHTLINE_TRY(prefixed(kOperation, detector.status()));
  SIGHTLINE_TRY(install_live_stages(*std::move(detector)));
  SIGHTLINE_TRY(network.reserve());
  return input.configure(config, head_spec(), context);
}

Status Pipeline::Impl::install_live_stages(Detector detector) {
  live_.own.head = std::move(detector.head);
  live_.steps = std::move(detector.steps);
  live_.queued_head = dynamic_cast<QueuedHead*>(live_.own.head.get());
  if (live_.queued_head != nullptr)
    SIGHTLINE_TRY(live_.device_steps.fuse(*live_.queued_head, live_.steps));
  name_extras(head_spec(), live_.own.candidates);
  for (const auto& step : live_.steps) {
    for (Extra& column : step->added_columns()) live_.added_columns.push_back(std::move(column));
  }
  Result<std::unique_ptr<Head>> passing = make_boxes_head(config, context);
  SIGHTLINE_TRY(passing.status());
  live_.ready_made.head = *std::move(passing);
  return {};
}

Status Pipeline::Impl::reserve(const CapacityConfig& capacity) {
  SIGHTLINE_TRY(check_none_enqueued());
  SIGHTLINE_TRY(prefixed(kOperation, check_capacity(capacity, config.preprocess)));
  const auto reserve_all = [&] {
    SIGHTLINE_TRY(reserve_stages(capacity));
    return live_.capacity.reserve(most_candidates(capacity), capacity.growth,
                                  [this](std::int64_t count) { return reserve_steps(count); });
  };
  // The stages that did make room must go back to the old limits, which takes no memory.
  SIGHTLINE_TRY(run_or_undo(reserve_all, [&] {
    if (reserved_) (void)catch_out_of_memory([&] { return reserve_stages(*reserved_); });
  }));
  reserved_ = capacity;
  return {};
}

std::int64_t Pipeline::Impl::most_candidates(const CapacityConfig& capacity) const {
  if (capacity.candidates != 0) return capacity.candidates;
  return live_.own.head->max_candidates(input.merged_points(capacity.points));
}

Status Pipeline::Impl::reserve_stages(const CapacityConfig& capacity) {
  SIGHTLINE_TRY(input.reserve(capacity.points, capacity.growth));
  return reserve_heads(capacity);
}

Status Pipeline::Impl::reserve_heads(const CapacityConfig& capacity) {
  const std::int64_t points = input.merged_points(capacity.points);
  const std::int64_t candidates = most_candidates(capacity);
  for (Source* source : {&live_.own, &live_.ready_made}) {
    if (source == &live_.own && head_spec().input == HeadInput::kBoxes) continue;
    SIGHTLINE_TRY(source->head->reserve(points, candidates, capacity.growth));
    source->candidates.reserve(candidates);
  }
  return {};
}

Status Pipeline::Impl::reserve_steps(std::int64_t candidates) {
  std::int64_t rows = candidates;
  std::int64_t most_rows = rows;
  for (const auto& step : live_.steps) {
    SIGHTLINE_TRY(step->reserve(rows));
    rows = step->max_rows(rows);
    most_rows = std::max(most_rows, rows);
  }
  table_.reserve(most_rows, head_spec().extras.size() + live_.added_columns.size(),
                 /*or_integers=*/!live_.added_columns.empty());
  return {};
}

Detections Pipeline::Impl::make_detections() const {
  Detections detections;
  name_extras(head_spec(), detections);
  for (const Extra& column : live_.added_columns) {
    if (detections.find_extra(column.name) == nullptr) detections.extras.push_back(column);
  }
  std::int64_t rows = live_.capacity.count();
  for (const auto& step : live_.steps) rows = step->max_rows(rows);
  detections.reserve(rows);
  if (head_spec().labels_points && reserved_) {
    detections.point_ground.reserve(input.merged_points(reserved_->points));
    detections.point_clusters.reserve(input.merged_points(reserved_->points));
  }
  // Ready-made boxes lack the head's extras, so a step's may come to lie in their places.
  if (!live_.added_columns.empty()) reserve_either_type(rows, detections.extras);
  return detections;
}

}  // namespace sightline
