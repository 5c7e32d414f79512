// A detector's frame and classes, and bringing boxes into that frame.
#include "eval/detector.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "core/errors.hpp"
#include "core/pose_rule.hpp"
#include "io/boxes/sequence_table.hpp"
#include "sightline/config.hpp"
#include "sightline/conversions.hpp"

namespace sightline::io {
namespace {

/// What boxes of this label may become.
void add_relabelled(std::int32_t label, const std::vector<RelabelRule>& rules,
                    std::set<std::int32_t>& labels) {
  for (const RelabelRule& rule : rules) {
    if (rule.from != label) continue;
    labels.insert(rule.to);
    if (rule.min_area <= 0 && std::isinf(rule.max_area)) return;
  }
  labels.insert(label);
}

}  // namespace

Status check_not_in_world(const SavedBoxes& boxes) {
  if (!boxes.detector || boxes.detector->output != OutputFrame::kWorld) return {};
  return invalid_argument(
      "the boxes are in the world's frame, as their run's output.frame says, expected the model's "
      "or the sensor's; repeat the run, or run its candidates, with output.frame=model");
}

Result<DetectorFacts> detector_facts(const PipelineConfig& config) {
  return catch_out_of_memory([&]() -> Result<DetectorFacts> {
    Result<HeadSpec> head = head_spec(config);
    SIGHTLINE_TRY(head.status());
    // A step of the user's own may give any class.
    if (head->labels.empty() || !config.steps.empty()) {
      head->labels.resize(config.classes.size());
      std::iota(head->labels.begin(), head->labels.end(), 0);
    }
    std::set<std::int32_t> labels;
    for (const std::int32_t label : head->labels) add_relabelled(label, config.relabel, labels);
    DetectorFacts facts{config.preprocess.model_from_sensor, {}, config.output.frame};
    for (const std::int32_t label : labels) {
      if (static_cast<std::size_t>(label) >= config.classes.size()) continue;
      facts.classes.push_back(config.classes[label]);
    }
    return facts;
  });
}

Status move_to_model(const Pose& model_from_sensor, SavedBoxes& boxes) {
  return catch_out_of_memory([&]() -> Status {
    SIGHTLINE_TRY(check_not_in_world(boxes));
    if (!is_same_pose(model_from_sensor, boxes.model_from_sensor())) {
      const Result<Pose> sensor_from_own = inverse(boxes.model_from_sensor());
      SIGHTLINE_TRY(sensor_from_own.status());
      const Result<Pose> model_from_own = compose(model_from_sensor, *sensor_from_own);
      SIGHTLINE_TRY(model_from_own.status());
      SIGHTLINE_TRY(apply_pose_with_origin(*model_from_own, boxes.table.candidates));
    }
    if (!boxes.detector) boxes.detector = DetectorFacts();
    boxes.detector->model_from_sensor = model_from_sensor;
    boxes.detector->output = OutputFrame::kModel;
    return {};
  });
}

Status move_labels(const SavedBoxes& results, SavedBoxes& labels) {
  SIGHTLINE_TRY(check_not_in_world(results));
  // Nothing reads the others, and one such as a lone "vx" cannot be turned.
  keep_columns({kTrackColumn, kTruncationColumn, kOcclusionColumn}, labels.table.candidates);
  return move_to_model(results.model_from_sensor(), labels);
}

Result<Scene> review_scene(const SavedBoxes& results, SavedBoxes labels) {
  return catch_out_of_memory([&]() -> Result<Scene> {
    SIGHTLINE_TRY(move_labels(results, labels));
    Scene scene;
    scene.model_from_sensor = results.model_from_sensor();
    scene.boxes = results.table.candidates;
    scene.class_names = results.table.class_names;
    scene.labelled = std::move(labels.table.candidates.boxes);
    scene.labelled_origin = labels.table.candidates.frame.origin;
    return scene;
  });
}

}  // namespace sightline::io
