// What the C API refuses, and the layout that it promises.
#include <cstddef>
#include <cstring>
#include <stdexcept>

#include "c/arguments.hpp"
#include "c/boundary.hpp"
#include "test/c/c_api.hpp"
#include "test/onnx/toy_detector.hpp"
#include "test/support/scenes.hpp"

namespace sightline::test {
namespace {

constexpr StatusCode kNull = StatusCode::kNullPointer;

// A struct that grows keeps its first size, and has no padding at its end, where a later version's
// members would meet garbage.
#define HAS_LAYOUT(type, first_size, last)                                    \
  static_assert(sizeof(void*) != 8 || (c::kFirstSize<type> == (first_size) && \
                                       offsetof(type, last) + sizeof(type::last) == sizeof(type)))
// NOLINTBEGIN(bugprone-sizeof-expression)
HAS_LAYOUT(sightline_frame, 32, twist);
HAS_LAYOUT(sightline_cloud, 96, rig_from_sensor);
HAS_LAYOUT(sightline_tensor, 64, zero_point);
HAS_LAYOUT(sightline_boxes, 96, origin);
HAS_LAYOUT(sightline_pipeline_options, 56, stream);
HAS_LAYOUT(sightline_nms_options, 48, capacity);
// NOLINTEND(bugprone-sizeof-expression)

TEST(CBoundary, NoExceptionCrosses) {
  sightline_error error;
  const auto status_after = [&](auto thrown) { return c::guarded(&error, [&] { throw thrown; }); };
  EXPECT_EQ(status_after(std::bad_alloc()), SIGHTLINE_OUT_OF_MEMORY);
  EXPECT_EQ(status_after(std::length_error("")), SIGHTLINE_OUT_OF_MEMORY);
  EXPECT_EQ(status_after(7), SIGHTLINE_INTERNAL_ERROR);
  EXPECT_EQ(status_after(std::logic_error("odd")), SIGHTLINE_INTERNAL_ERROR);
  EXPECT_STREQ(error.message, "odd");
  for (const auto& [code, status] : {std::pair(kNull, SIGHTLINE_NULL_POINTER),
                                     {kInvalid, SIGHTLINE_INVALID_ARGUMENT},
                                     {StatusCode::kUnsupported, SIGHTLINE_UNSUPPORTED},
                                     {StatusCode::kDeviceFailure, SIGHTLINE_DEVICE_FAILURE},
                                     {StatusCode::kOutOfMemory, SIGHTLINE_OUT_OF_MEMORY},
                                     {StatusCode::kCapacityExceeded, SIGHTLINE_CAPACITY_EXCEEDED},
                                     {StatusCode::kIoFailure, SIGHTLINE_IO_FAILURE}}) {
    EXPECT_EQ(status_after(Status(code, "")), status);
  }

  const std::string fitting(sizeof(error.message) - 2, 'a');
  status_after(Status(kInvalid, fitting + "é"));
  EXPECT_EQ(error.message, fitting);
}

TEST(CBoundary, AFailureNamesItsKeyAndClearsTheResult) {
  const CPipeline earlier = value_of(c_pipeline(kToyConfig));
  const char* const change = "nms.0.threshold=-1";
  const sightline_pipeline_options options{sizeof(options), nullptr, kToyConfig, &change, 1, 0, {}};
  sightline_pipeline* made = earlier.get();
  sightline_error error;
  EXPECT_EQ(sightline_pipeline_create(&options, &made, &error), SIGHTLINE_INVALID_ARGUMENT);
  EXPECT_EQ(made, nullptr);
  EXPECT_STREQ(error.key, "nms.0.threshold");
  EXPECT_EQ(sightline_pipeline_create(&options, &made, nullptr), SIGHTLINE_INVALID_ARGUMENT);

  EXPECT_EQ(sightline_pipeline_reset(earlier.get(), &error), SIGHTLINE_OK);
  EXPECT_STREQ(error.message, "");
  EXPECT_STREQ(error.key, "");
}

/// Sound arguments, for a test to spoil one at a time.
struct CArguments {
  std::vector<float> xyzi{15, 5, 1, 0.75F}, map_values;
  HeadTensors maps = toy_maps(map_values, 0.25F);
  Candidates table = detector_scene(3, 1, 5, 1);
  const char* change = "head.score_threshold=0.6";
  sightline_field fields[3] = {{0, 0}, {4, 0}, {8, 0}};
  sightline_column column{"vx", table.scores.data(), SIGHTLINE_FLOAT32};
  float ious[9] = {};

  sightline_pipeline_options options{sizeof(options), nullptr, kToyConfig, &change, 1, 0, nullptr};
  sightline_frame frame = sized<sightline_frame>();
  sightline_cloud cloud = c_cloud(xyzi);
  std::vector<sightline_tensor> tensors = c_tensors(maps, SIGHTLINE_FLOAT32);
  sightline_boxes boxes = c_boxes(table), others = boxes;
  sightline_nms_options nms_options = sized<sightline_nms_options>();
  sightline_metric metric = SIGHTLINE_IOU_BEV;

  CPipeline pipeline;
  CNms nms;
  const sightline_prepared* prepared = nullptr;
  const sightline_detections* found = nullptr;
  const sightline_nms_result* result = nullptr;

  CArguments() {
    boxes.labels = nullptr;
    boxes.columns = &column;
    boxes.column_count = 1;
  }

  /// Makes every call, up to the first that fails.
  void use_all() {
    sightline_pipeline* made = nullptr;
    c::check(call_c(sightline_pipeline_create, &options, &made));
    pipeline.reset(made);
    c::check(call_c(sightline_pipeline_prepare, made, &cloud, 1, &frame, &prepared));
    c::check(call_c(sightline_pipeline_run_tensors, made, tensors.data(), 4, &frame, &found));
    c::check(call_c(sightline_pipeline_run_boxes, made, &boxes, &frame, &found));
    sightline_nms* suppressor = nullptr;
    c::check(call_c(sightline_nms_create, &nms_options, &suppressor));
    nms.reset(suppressor);
    c::check(call_c(sightline_nms_run, suppressor, &boxes, &result));
    c::check(call_c(sightline_iou_matrix, &boxes, &others, metric, ious));
    c::check(call_c(sightline_iou_pairs, &boxes, &others, metric, ious));
  }
  Status first_failure() {
    try {
      use_all();
    } catch (const Status& status) {
      return status;
    }
    return {};
  }
};

#define EXPECT_REFUSED(spoil, code, text)                \
  do {                                                   \
    CArguments it;                                       \
    spoil;                                               \
    EXPECT_TRUE(failed(it.first_failure(), code, text)); \
  } while (false)

TEST(CBoundary, RefusesBadMembers) {
  EXPECT_OK(CArguments().first_failure());
  EXPECT_REFUSED(it.options.struct_size = 0, kInvalid, "options.struct_size is 0, expected the");
  EXPECT_REFUSED(it.options.config = "geometric", kInvalid, "not both");
  EXPECT_REFUSED(it.options.config_text = nullptr, kNull, "options.config is NULL");
  EXPECT_REFUSED(it.options.overrides = nullptr, kNull, "overrides is NULL");
  EXPECT_REFUSED(it.change = nullptr, kNull, "an override is NULL");
  EXPECT_REFUSED(it.options.override_count = SIZE_MAX, kInvalid, "override_count is");
  EXPECT_REFUSED(it.options.device_index = 3, kInvalid, "device_index is 3");
  EXPECT_REFUSED(it.options.stream = &it, kInvalid, "stream");
  EXPECT_REFUSED(it.frame.struct_size = 8, kInvalid, "frame.struct_size is 8");
  EXPECT_REFUSED(it.frame.struct_size = SIZE_MAX, kInvalid, "frame.struct_size is");

  EXPECT_REFUSED(it.cloud.data = nullptr, kNull, "points is null");
  EXPECT_REFUSED(it.cloud.count = SIZE_MAX, kInvalid, "cloud.count is");
  EXPECT_REFUSED(it.cloud.field_count = 0, kInvalid, "have 0 fields");
  EXPECT_REFUSED(it.cloud.field_count = 17, kInvalid, "field_count is 17, expected at most 16");
  EXPECT_REFUSED(it.cloud.step = 12, kInvalid, "within the step of 12 bytes");
  EXPECT_REFUSED((it.cloud.fields = it.fields, it.cloud.field_count = 3), kInvalid, "step of 0");
  EXPECT_REFUSED((it.cloud.fields = it.fields, it.fields[0].type = 13), kInvalid, "type is 13");
  EXPECT_REFUSED(it.cloud.times = it.ious, kInvalid, "cloud.time_step is 0");
  EXPECT_REFUSED(it.cloud.on_device = true, kInvalid, "cloud.on_device is true");
  EXPECT_REFUSED(it.cloud.sensor = "roof", kInvalid, "roof");

  EXPECT_REFUSED(it.tensors[2].struct_size = 0, kInvalid, "the same in the whole array");
  EXPECT_REFUSED(it.tensors[1].name = nullptr, kNull, "tensor.name is NULL");
  EXPECT_REFUSED(it.tensors[1].shape = nullptr, kNull, "tensor.shape is NULL");
  EXPECT_REFUSED(it.tensors[1].data = nullptr, kNull, "tensor 'z': the data is null");
  EXPECT_REFUSED(it.tensors[1].rank = 9, kInvalid, "tensor.rank is 9");
  EXPECT_REFUSED(it.tensors[1].type = 99, kInvalid, "tensor.type is 99");

  EXPECT_REFUSED(it.boxes.values = nullptr, kNull, "boxes is null");
  EXPECT_REFUSED(it.boxes.scores = nullptr, kNull, "scores is null");
  EXPECT_REFUSED(it.boxes.count = SIZE_MAX, kInvalid, "boxes.count is");
  EXPECT_REFUSED(it.boxes.box_stride = 0, kInvalid, "box_stride is 0 and field_stride is");
  EXPECT_REFUSED(it.boxes.field_stride = 0, kInvalid, "box_stride is 1 and field_stride is 0");
  EXPECT_REFUSED(it.boxes.field_stride = 2, kInvalid, "box_stride is 1 and field_stride is 2");
  EXPECT_REFUSED(it.boxes.columns = nullptr, kNull, "boxes.columns is NULL");
  EXPECT_REFUSED(it.column.name = nullptr, kNull, "a column's name is NULL");
  EXPECT_REFUSED(it.column.values = nullptr, kNull, "a column's values is NULL");
  EXPECT_REFUSED(it.column.type = SIGHTLINE_INT32, kInvalid, "a column's type is int32");

  EXPECT_REFUSED(it.nms_options.metric = 5, kInvalid, "metric is 5");
  EXPECT_REFUSED(it.nms_options.threshold = 2, kInvalid, "threshold is 2");
  EXPECT_REFUSED(it.nms_options.capacity = 1U << 30, kInvalid, "1073741824");
  EXPECT_REFUSED(it.metric = SIGHTLINE_CIRCLE, kInvalid, "metric is circle");
  EXPECT_REFUSED(it.others.origin[1] = 1, kInvalid, "b.origin");
  EXPECT_REFUSED(it.others.count = 2, kInvalid, "equally many");
}

/// Makes the call with each of its pointers null in turn.
template <class... Parameters, class... Arguments>
void expect_nulls_refused(sightline_status (*function)(Parameters...), Arguments... arguments) {
  for (std::size_t spoiled = 0; spoiled < sizeof...(arguments); ++spoiled) {
    std::tuple<Arguments...> copies(arguments...);
    std::size_t place = 0;
    bool is_spoiled = false;
    const auto spoil = [&]([[maybe_unused]] auto& argument) {
      if (place++ != spoiled) return;
      if constexpr (std::is_pointer_v<std::decay_t<decltype(argument)>>) {
        argument = nullptr;
        is_spoiled = true;
      }
    };
    std::apply([&](auto&... each) { (spoil(each), ...); }, copies);
    if (!is_spoiled) continue;
    const Status status = std::apply([&](auto... all) { return call_c(function, all...); }, copies);
    EXPECT_EQ(status.code(), kNull) << spoiled << ": " << status.message();
  }
}

TEST(CBoundary, RefusesEachNullArgument) {
  CArguments it;
  ASSERT_OK(it.first_failure());
  sightline_pipeline* const pipeline = it.pipeline.get();
  sightline_pipeline* no_pipeline = nullptr;
  sightline_nms* no_nms = nullptr;
  expect_nulls_refused(sightline_pipeline_create, &it.options, &no_pipeline);
  expect_nulls_refused(sightline_pipeline_run_clouds, pipeline, &it.cloud, 1, nullptr, &it.found);
  expect_nulls_refused(sightline_pipeline_prepare, pipeline, &it.cloud, 1, nullptr, &it.prepared);
  expect_nulls_refused(sightline_pipeline_run_tensors, pipeline, it.tensors.data(), 4, nullptr,
                       &it.found);
  expect_nulls_refused(sightline_pipeline_run_boxes, pipeline, &it.boxes, nullptr, &it.found);
  expect_nulls_refused(sightline_pipeline_set, pipeline, &it.change, 1);
  expect_nulls_refused(sightline_pipeline_reset, pipeline);
  expect_nulls_refused(sightline_pipeline_use_onnx, pipeline, nullptr, nullptr);
  expect_nulls_refused(sightline_nms_create, &it.nms_options, &no_nms);
  expect_nulls_refused(sightline_nms_run, it.nms.get(), &it.boxes, &it.result);
  expect_nulls_refused(sightline_iou_matrix, &it.boxes, &it.others, it.metric, it.ious);
  expect_nulls_refused(sightline_iou_pairs, &it.boxes, &it.others, it.metric, it.ious);
  EXPECT_EQ(sightline_find_column(nullptr, "vx", SIGHTLINE_FLOAT32), nullptr);
  sightline_pipeline_destroy(nullptr);
  sightline_nms_destroy(nullptr);

  // No boxes need no arrays.
  const auto none = sized<sightline_boxes>();
  ASSERT_OK(call_c(sightline_pipeline_run_boxes, pipeline, &none, nullptr, &it.found));
  EXPECT_EQ(it.found->count, 0U);
  EXPECT_OK(call_c(sightline_nms_run, it.nms.get(), it.found->boxes, &it.result));
  EXPECT_OK(call_c(sightline_iou_matrix, &none, &it.boxes, it.metric, nullptr));
}

TEST(CBoundary, TakesTheStructsOfOtherVersions) {
  struct LaterTensor {
    sightline_tensor known;
    std::int64_t added;
  };
  CArguments it;
  ASSERT_OK(it.first_failure());
  std::vector<LaterTensor> later;
  for (sightline_tensor tensor : it.tensors) {
    tensor.struct_size = sizeof(LaterTensor);
    later.push_back({tensor, 0});
  }
  const auto run = [&] {
    return call_c(sightline_pipeline_run_tensors, it.pipeline.get(), &later[0].known, 4, nullptr,
                  &it.found);
  };
  ASSERT_OK(run());
  EXPECT_EQ(it.found->count, 1U);
  later[3].added = 1;
  EXPECT_TRUE(failed(run(), StatusCode::kUnsupported, "expected zeros beyond the"));

  // As a later library reads today's.
  LaterTensor read{};
  c::copy_sized(it.tensors.data(), 2, "tensor", sizeof(sightline_tensor), &read, sizeof(read));
  EXPECT_STREQ(read.known.name, "size");
  EXPECT_EQ(read.added, 0);
}

}  // namespace
}  // namespace sightline::test
