// The C API under failing allocations.
#include "test/c/c_api.hpp"
#include "test/onnx/toy_detector.hpp"
#include "test/soak/sweep.hpp"
#include "test/support/scenes.hpp"

namespace sightline::soak {
namespace {

/// Without the message, which would allocate here.
Status code_of(sightline_status status) { return {static_cast<StatusCode>(status), ""}; }

void note_ids(Trial& trial, const sightline_detections& found) {
  const auto* ids =
      static_cast<const std::int64_t*>(sightline_find_column(&found, "track_id", SIGHTLINE_INT64));
  ASSERT_NE(ids, nullptr);
  trial.note(std::vector(ids, ids + found.count));
  trial.note(std::vector(found.x, found.x + found.count));
}

TEST(OutOfMemory, CPipelineFromYaml) {
  const char* const change = "tracker={}";
  auto options = test::sized<sightline_pipeline_options>();
  auto misspelled = options;
  options.config_text = "{version: 1, classes: [car], head: {type: boxes}}";
  misspelled.config = "geometrical";
  sweep([&](Trial& trial) {
    sightline_pipeline* made = nullptr;
    SWEPT_REFUSAL(code_of(sightline_pipeline_create(&misspelled, &made, nullptr)));
    SWEPT_OK(code_of(sightline_pipeline_create(&options, &made, nullptr)));
    const test::CPipeline owner(made);
    SWEPT_OK(code_of(sightline_pipeline_set(made, &change, 1, nullptr)));
  });
}

// A frame that fails must leave the tracks as they were, or its repeat would be refused.
TEST(OutOfMemory, CFrames) {
  std::vector<float> values;
  const HeadTensors maps = test::toy_maps(values, 0.25F);
  const std::vector<sightline_tensor> tensors = test::c_tensors(maps, SIGHTLINE_FLOAT32);
  const std::vector<float> xyzi{15, 5, 1, 0.75F};
  const sightline_cloud cloud = test::c_cloud(xyzi);
  const Candidates table = test::detector_scene(20, 3, 10, 1);
  const sightline_column column{"a column with a long name", table.scores.data(), 0};
  sightline_boxes boxes = test::c_boxes(table);
  boxes.labels = nullptr;
  boxes.columns = &column;
  boxes.column_count = 1;
  sweep([&](Trial& trial) {
    const test::CPipeline owner =
        test::value_of(test::c_pipeline(test::kToyConfig, {"tracker={}"}));
    sightline_pipeline* const pipeline = owner.get();
    std::int64_t stamp = 0;
    const sightline_frame frame{sizeof(frame), &stamp, nullptr, nullptr};
    const sightline_prepared* input = nullptr;
    const sightline_detections* found = nullptr;
    sightline_error error;
    SWEPT_REFUSAL(code_of(sightline_pipeline_run_clouds(pipeline, {}, 1, &frame, &found, &error)));
    SWEPT_OK(code_of(sightline_pipeline_prepare(pipeline, &cloud, 1, &frame, &input, &error)));
    SWEPT_OK(code_of(
        sightline_pipeline_run_tensors(pipeline, tensors.data(), 4, &frame, &found, &error)));
    note_ids(trial, *found);
    stamp += 100'000'000;
    SWEPT_OK(code_of(sightline_pipeline_run_boxes(pipeline, &boxes, &frame, &found, &error)));
    note_ids(trial, *found);
  });
}

TEST(OutOfMemory, CNmsAndIou) {
  const Candidates table = test::detector_scene(20, 3, 10, 1);
  const sightline_boxes boxes = test::c_boxes(table);
  auto options = test::sized<sightline_nms_options>();
  options.capacity = 5;
  sweep([&](Trial& trial) {
    sightline_nms* made = nullptr;
    SWEPT_OK(code_of(sightline_nms_create(&options, &made, nullptr)));
    const test::CNms owner(made);
    const sightline_nms_result* result = nullptr;
    SWEPT_OK(code_of(sightline_nms_run(made, &boxes, &result, nullptr)));
    trial.note(std::vector(result->kept, result->kept + result->count));
    SWEPT_REFUSAL(code_of(sightline_iou_matrix(&boxes, &boxes, 0, nullptr, nullptr)));
    SWEPT_REFUSAL(code_of(sightline_iou_pairs(&boxes, nullptr, 0, nullptr, nullptr)));
  });
}

}  // namespace
}  // namespace sightline::soak
