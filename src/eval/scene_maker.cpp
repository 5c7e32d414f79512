#include "eval/scene_maker.hpp"

#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/errors.hpp"
#include "eval/detector.hpp"
#include "eval/mistakes.hpp"
#include "io/boxes/sequence_table.hpp"
#include "sightline/io/classes.hpp"

namespace sightline::io {
namespace {

/// A scene is in the model's frame, as the detector's range and its candidates are.
Status undo_output_frame(const PipelineConfig& config, const std::optional<Pose>& world_from_sensor,
                         SavedBoxes& results) {
  if (!results.detector || results.detector->output == OutputFrame::kModel) return {};
  if (results.detector->output == OutputFrame::kWorld && world_from_sensor) {
    results.detector = {*world_from_sensor, results.detector->classes};
  }
  return move_to_model(config.preprocess.model_from_sensor, results);
}

}  // namespace

std::optional<std::array<float, 6>> detector_range(const PipelineConfig& config) {
  const HeadConfig& head = config.head;
  if (config.voxels) return config.voxels->range;
  if (has_bev_grid(head.type)) return config.bev.range;
  if (head.type == HeadType::kAnchor) return head.anchor.range;
  if (head.type == HeadType::kCenter) return head.center.range;
  const bool has_grid = head.type == HeadType::kQuery && head.query.range[0] < head.query.range[3];
  return has_grid && !head.center_range ? head.query.range : head.center_range;
}

Result<Scene> marked_scene(const SavedBoxes& results, SavedBoxes labels,
                           const EvaluationOptions& options) {
  return catch_out_of_memory([&]() -> Result<Scene> {
    SIGHTLINE_TRY(move_labels(results, labels));
    Result<SceneMistakes> mistakes = find_mistakes(
        results.table, labels.table, results.detector.value_or(DetectorFacts()).classes, options);
    SIGHTLINE_TRY(mistakes.status());
    std::vector<std::string> names;
    for (const std::int32_t label : labels.table.candidates.labels) {
      names.push_back(class_name(labels.table.class_names, label));
    }
    Result<Scene> scene = review_scene(results, std::move(labels));
    SIGHTLINE_TRY(scene.status());
    scene->labelled_names = std::move(names);
    scene->mistakes = *std::move(mistakes);
    return scene;
  });
}

Result<Scene> SceneMaker::make(SavedBoxes results, std::optional<SavedBoxes> labels,
                               const std::optional<Pose>& pose) {
  SIGHTLINE_TRY(undo_output_frame(config_, pose, results));
  SIGHTLINE_TRY(drop_low_scores(results.table));
  use_palette(results.table);
  Result<Scene> scene =
      labels ? marked_scene(results, *std::move(labels), options_.matching) : review_scene(results);
  SIGHTLINE_TRY(scene.status());
  if (!options_.fit) scene->range = detector_range(config_);
  SIGHTLINE_TRY(add_trails(*scene, pose));
  return scene;
}

Status SceneMaker::add_suppressed(BoxTable candidates, Scene& scene) {
  if (!pipeline_) {
    PipelineConfig one_frame = config_;
    one_frame.tracker.reset();
    one_frame.output = {};
    one_frame.runtime = {};
    one_frame.capacity = {};
    Result<Pipeline> pipeline = Pipeline::create(one_frame);
    SIGHTLINE_TRY(pipeline.status());
    pipeline_ = *std::move(pipeline);
  }
  SIGHTLINE_TRY(adopt_classes(candidates, config_.classes));
  Detections kept;
  SIGHTLINE_TRY(pipeline_->run(candidates.candidates.view(), kept));
  Result<Candidates> removed = pipeline_->removed_candidates(kept);
  SIGHTLINE_TRY(removed.status());
  candidates.candidates = *std::move(removed);
  SIGHTLINE_TRY(drop_low_scores(candidates));
  use_palette(candidates);
  if (!candidates.class_names.empty()) scene.class_names = palette_;
  scene.suppressed = std::move(candidates.candidates);
  return {};
}

Status SceneMaker::drop_low_scores(BoxTable& table) const {
  const std::optional<double> least = options_.matching.min_score;
  if (!least) return {};
  std::vector<std::int64_t> rows;
  for (std::int64_t row = 0; row < table.size(); ++row) {
    if (table.candidates.scores[row] >= static_cast<float>(*least)) rows.push_back(row);
  }
  Result<BoxTable> kept = select_rows(table, rows);
  SIGHTLINE_TRY(kept.status());
  table = *std::move(kept);
  return {};
}

void SceneMaker::use_palette(BoxTable& table) {
  if (table.class_names.empty()) return;
  std::vector<std::int32_t> places;
  for (const std::string& name : table.class_names) {
    const std::optional<std::int32_t> place = find_class(palette_, name);
    places.push_back(place.value_or(static_cast<std::int32_t>(palette_.size())));
    if (!place) palette_.push_back(name);
  }
  for (std::int32_t& label : table.candidates.labels) {
    if (static_cast<std::size_t>(label) < places.size()) label = places[label];
  }
  table.class_names = palette_;
}

Status SceneMaker::add_trails(Scene& scene, const std::optional<Pose>& pose) {
  if (column_named(scene.boxes, kTrackColumn) == nullptr) return {};
  if (past_.size() == kTrailFrames) past_.erase(past_.begin());
  past_.push_back(scene.boxes);
  if (!past_.back().frame.world_from_sensor) past_.back().frame.world_from_sensor = pose;
  Result<std::vector<Trail>> trails = trails_of(past_, scene.model_from_sensor);
  SIGHTLINE_TRY(trails.status());
  scene.trails = *std::move(trails);
  return {};
}

}  // namespace sightline::io
