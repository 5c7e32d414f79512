// Holds the C API's results to those of C++.
#include <cmath>
#include <cstring>
#include <numeric>

#include "sightline/device_buffer.hpp"
#include "sightline/io/simulated_scan.hpp"
#include "sightline/iou.hpp"
#include "sightline/onnx.hpp"
#include "sightline/pipeline.hpp"
#include "sightline/sensors.hpp"
#include "sightline/shipped_configs.hpp"
#include "test/c/c_api.hpp"
#include "test/io/scratch_folder.hpp"
#include "test/onnx/toy_detector.hpp"
#include "test/support/allocations.hpp"
#include "test/support/scenes.hpp"
#include "test/support/test_data.hpp"

namespace sightline::test {
namespace {

using Overrides = std::vector<const char*>;

template <class T>
std::vector<T> copy_of(const T* values, std::size_t count) {
  return {values, values + count};
}

void expect_drops(const sightline_drop* drops, std::size_t count, const DropCounts& expected) {
  ASSERT_EQ(count, kDropCauses.size());
  for (const DropCause& cause : kDropCauses) {
    EXPECT_EQ(drops->cause, cause.name);
    EXPECT_EQ(drops++->count, expected.*cause.count) << cause.name;
  }
}

void expect_same(const sightline_detections& found, const Detections& expected) {
  ASSERT_GT(expected.size(), 0);
  const std::size_t count = expected.size();
  ASSERT_EQ(found.count, count);
  int field = 0;
  for (const float* values : {found.x, found.y, found.z, found.dx, found.dy, found.dz, found.yaw}) {
    EXPECT_EQ(values, found.boxes->values + field * found.boxes->field_stride);
    EXPECT_EQ(copy_of(values, count),
              copy_of(expected.boxes.field(static_cast<BoxField>(field++)), count));
  }
  EXPECT_EQ(copy_of(found.scores, count), expected.scores);
  EXPECT_EQ(copy_of(found.labels, count), expected.labels);
  EXPECT_EQ(copy_of(found.candidate_indices, count), expected.candidate_indices);
  EXPECT_EQ(copy_of(found.origin, 3), copy_of(expected.frame.origin.data(), 3));
  expect_drops(found.drops, found.drop_count, expected.dropped);
  ASSERT_EQ(found.column_count, expected.extras.size());
  for (const Extra& extra : expected.extras) {
    const sightline_type types[] = {SIGHTLINE_FLOAT32, SIGHTLINE_FLOAT64, SIGHTLINE_INT64};
    const void* values =
        sightline_find_column(&found, extra.name.c_str(), types[static_cast<int>(extra.type)]);
    ASSERT_NE(values, nullptr) << extra.name;
    extra.visit([&](const auto& right) {
      EXPECT_EQ(std::memcmp(values, right.data(), count * sizeof(right[0])), 0) << extra.name;
    });
    EXPECT_EQ(sightline_find_column(&found, extra.name.c_str(), SIGHTLINE_INT32), nullptr);
  }
}

/// One config, in both languages.
struct Twins {
  Twins(const std::string& config, const Overrides& overrides)
      : c(value_of(c_pipeline(config, overrides))), cpp(make(config, overrides)) {}

  static Pipeline make(const std::string& config, const Overrides& overrides) {
    const std::vector<std::string> texts(overrides.begin(), overrides.end());
    return value_of(Pipeline::create(
        value_of(config.find(':') != std::string::npos
                     ? parse_config(config, texts)
                     : load_config(source_folder() / "configs" / (config + ".yaml"), texts))));
  }

  CPipeline c;
  Pipeline cpp;
  const sightline_detections* found = nullptr;
  Detections expected;
};

TEST(CApi, HoldsEveryShippedConfig) {
  EXPECT_EQ(sightline_version(), version());
  // The failure comes after the config was found and parsed, and before anything large is made.
  for (const std::string& name : shipped_config_names(source_folder() / "configs")) {
    EXPECT_TRUE(failed(c_pipeline(name, {"runtime.threads=0"}), kInvalid, "runtime.threads is 0"));
  }
  EXPECT_TRUE(failed(c_pipeline("geometrical"), StatusCode::kIoFailure, ", geometric, "));
  EXPECT_TRUE(failed(c_pipeline("./geometric"), StatusCode::kIoFailure, "cannot read the config"));
}

TEST(CApi, MergesMovingLidarsAsCppDoes) {
  struct Record {
    std::uint32_t nanoseconds;
    float x, y;
    double z;
    std::uint8_t intensity;
  };
  const std::vector<float> xyzi = io::simulate_street_scan().points;
  const std::size_t half = xyzi.size() / 8;
  std::vector<Record> records;
  for (std::size_t i = half; i < 2 * half; ++i) {
    records.push_back({static_cast<std::uint32_t>(i - half) * 1000, xyzi[4 * i] - 1,
                       xyzi[4 * i + 1], xyzi[4 * i + 2], 1});
  }
  const sightline_field fields[] = {{4, SIGHTLINE_FLOAT32},
                                    {8, SIGHTLINE_FLOAT32},
                                    {16, SIGHTLINE_FLOAT64},
                                    {24, SIGHTLINE_UINT8}};
  const std::int64_t stamps[] = {5'000'000'000, 4'950'000'000};
  const sightline_pose mount{{1, 0, 0}, {1, 0, 0, 0}}, pose{{3, 4, 0}, {0.6, 0, 0, 0.8}};
  const sightline_twist twist{{2, 0, 0}, {0, 0, 0.05}};
  sightline_cloud clouds[] = {c_cloud(xyzi), sized<sightline_cloud>()};
  clouds[0].sensor = "top";
  clouds[0].count = clouds[1].count = half;
  clouds[1].sensor = "front";
  clouds[1].data = clouds[1].times = records.data();
  clouds[1].step = clouds[1].time_step = sizeof(Record);
  clouds[1].time_type = SIGHTLINE_UINT32;
  clouds[1].fields = fields;
  clouds[1].field_count = 4;
  clouds[1].stamp_ns = &stamps[1];
  clouds[1].rig_from_sensor = &mount;
  const sightline_frame frame{sizeof(frame), stamps, &pose, &twist};

  const auto count = static_cast<std::int64_t>(half);
  RigFrame rig;
  rig.stamp_ns = stamps[0];
  rig.world_from_sensor = Pose{{3, 4, 0}, {0.6, 0, 0, 0.8}};
  rig.twist = Twist{{2, 0, 0}, {0, 0, 0.05}};
  rig.scans = {
      {"top", PointsView::from_floats(xyzi.data(), count, 4)},
      {"front",
       PointsView::from_records(records.data(), count, sizeof(Record),
                                {{4}, {8}, {16, DataType::kFloat64}, {24, DataType::kUint8}}),
       {records.data(), sizeof(Record), DataType::kUint32},
       stamps[1],
       Pose{{1, 0, 0}}}};

  Twins twins("geometric", {"sensors={front: {}, top: {}, rear: {}}", "output.frame=world",
                            "capacity.points=200000"});
  const AllocationCounter counter;
  const sightline_status status =
      sightline_pipeline_run_clouds(twins.c.get(), clouds, 2, &frame, &twins.found, nullptr);
  EXPECT_EQ(counter.calls(), 0);
  ASSERT_EQ(status, SIGHTLINE_OK);
  ASSERT_OK(twins.cpp.run_clouds(rig, twins.expected));
  expect_same(*twins.found, twins.expected);
  const char* const* names = twins.found->class_names;
  EXPECT_EQ(std::vector<std::string>(names, names + twins.found->class_count),
            twins.cpp.config().classes);
}

TEST(CApi, PreparesANetworksInputAsCppDoes) {
  const std::vector<float> xyzi{15, 5, 1, 0.75F, 35, 15, 2, 0.5F, 36, 16, 3, 0.25F, 99, 0, 0, 0};
  const sightline_cloud cloud = c_cloud(xyzi);
  for (const char* sensors : {"sensors=null", "sensors={only: {intensity_scale: 2}}"}) {
    Twins twins(kToyConfig, {sensors});
    const sightline_prepared* input = nullptr;
    ASSERT_OK(call_c(sightline_pipeline_prepare, twins.c.get(), &cloud, 1, nullptr, &input));
    ASSERT_OK(twins.cpp.prepare(PointsView::from_floats(xyzi.data(), 4, 4)));
    const PreparedFrame& expected = twins.cpp.prepared();
    for (const auto& [found, right] : {std::pair(input->voxels, expected.voxels),
                                       {input->coords, expected.coords},
                                       {input->counts, expected.counts},
                                       {input->pillar_features, expected.pillar_features}}) {
      ASSERT_EQ(copy_of(found->shape, found->rank),
                copy_of(right.shape.begin(), right.shape.rank()));
      EXPECT_EQ(found->type, right.type == DataType::kInt32 ? SIGHTLINE_INT32 : SIGHTLINE_FLOAT32);
      EXPECT_EQ(std::memcmp(found->data, right.data, 4 * element_count(right.shape)), 0);
    }
    EXPECT_EQ(input->coords->shape[0], 2);
    EXPECT_EQ(input->points->count, static_cast<std::size_t>(expected.points.count));
    EXPECT_EQ(static_cast<const float*>(input->points->data)[input->points->step / 4], 35);
    expect_drops(input->drops, input->drop_count, expected.dropped);
  }
  const sightline_prepared* input = nullptr;
  const CPipeline bare = value_of(c_pipeline(kToyConfig, {"network=null", "pillar_features=null"}));
  ASSERT_OK(call_c(sightline_pipeline_prepare, bare.get(), &cloud, 1, nullptr, &input));
  EXPECT_EQ(input->pillar_features, nullptr);
}

TEST(CApi, DecodesTensorsAsCppDoes) {
  Twins twins(kToyConfig, {});
  std::vector<float> floats;
  const HeadTensors maps = toy_maps(floats, 0.25F);
  ASSERT_OK(twins.cpp.run(maps, twins.expected));
  const auto expect_result = [&](sightline_pipeline* pipeline, const auto& tensors) {
    ASSERT_OK(call_c(sightline_pipeline_run_tensors, pipeline, tensors.data(), tensors.size(),
                     nullptr, &twins.found));
    expect_same(*twins.found, twins.expected);
  };
  std::vector<sightline_tensor> tensors = c_tensors(maps, SIGHTLINE_FLOAT32);
  tensors[0].strides = nullptr;
  expect_result(twins.c.get(), tensors);

  std::vector<std::int8_t> bytes;
  const HeadTensors quantized = toy_maps<std::int8_t>(bytes, 2);
  for (std::int8_t& byte : bytes) byte = static_cast<std::int8_t>(byte - 3);
  tensors = c_tensors(quantized, SIGHTLINE_INT8);
  for (sightline_tensor& tensor : tensors) {
    tensor.scale = 0.125F;
    tensor.zero_point = -3;
  }
  expect_result(twins.c.get(), tensors);
  const AllocationCounter counter;
  EXPECT_EQ(sightline_pipeline_run_tensors(twins.c.get(), tensors.data(), 4, nullptr, &twins.found,
                                           nullptr),
            SIGHTLINE_OK);
  EXPECT_EQ(counter.calls(), 0);

  ContextOptions options;
  options.backend = "ascend-emulator";
  const Result<Context> context = Context::create(options);
  if (!context.ok()) return;  // This build has CANN in its place.
  DeviceBuffer buffer(*context);
  ASSERT_OK(buffer.reserve(56));
  ASSERT_OK(buffer.copy_from_host(bytes.data(), 56));
  for (sightline_tensor& tensor : tensors) {
    const auto offset = static_cast<const std::int8_t*>(tensor.data) - bytes.data();
    tensor.data = static_cast<const std::int8_t*>(buffer.data()) + offset;
    tensor.on_device = true;
  }
  expect_result(value_of(c_pipeline(kToyConfig, {"runtime.backend=ascend-emulator"})).get(),
                tensors);
}

TEST(CApi, RunsOnnxFiles) {
  const ScratchFolder folder;
  folder.write("model/encoder.onnx", toy_encoder());
  folder.write("model/backbone.onnx", toy_backbone());
  const CPipeline beside = value_of(c_pipeline(folder.write("model/toy.yaml", kToyConfig)));
  const CPipeline apart = value_of(c_pipeline(kToyConfig));
  EXPECT_TRUE(failed(call_c(sightline_pipeline_use_onnx, beside.get(), nullptr, "libm.so.6"),
                     StatusCode::kUnsupported, "libm.so.6 is another library"));
  if (onnx_runtime_version().empty()) GTEST_SKIP() << "this build has no ONNX Runtime";

  ASSERT_OK(call_c(sightline_pipeline_use_onnx, beside.get(), nullptr, nullptr));
  ASSERT_OK(call_c(sightline_pipeline_use_onnx, apart.get(), (folder / "model").c_str(), nullptr));
  const std::vector<float> point{12, 3, 1.5F, 0.75F};
  const sightline_cloud cloud = c_cloud(point);
  for (sightline_pipeline* pipeline : {beside.get(), apart.get()}) {
    const sightline_detections* found = nullptr;
    ASSERT_OK(call_c(sightline_pipeline_run_clouds, pipeline, &cloud, 1, nullptr, &found));
    ASSERT_EQ(found->count, 1U);
    EXPECT_THAT((std::vector{*found->x, *found->dx, *found->scores}),
                testing::ElementsAre(15, 12, 0.75F));
  }
}

TEST(CApi, TracksBoxesThroughChangesAndAResetAsCppDoes) {
  Twins twins("version: 1\nhead: {type: boxes}\ntracker: {}",
              {"nms=[{metric: iou_bev, threshold: 0.2}]", "capacity.candidates=100"});
  Candidates table = detector_scene(100, 8, 30, 1);
  table.frame.origin = {500'000, 4'000'000, 0};
  table.extras = {{"a column with a long name"},
                  {"range", {}, ColumnType::kFloat64},
                  {"uuid", {}, ColumnType::kInt64}};
  for (int row = 0; row < 100; ++row) {
    table.extras[0].values.push_back(static_cast<float>(row));
    table.extras[1].doubles.push_back(row + 0.1);
    table.extras[2].integers.push_back(INT64_MAX - row);
  }
  const sightline_column columns[] = {
      {"a column with a long name", table.extras[0].values.data(), SIGHTLINE_FLOAT32},
      {"range", table.extras[1].doubles.data(), SIGHTLINE_FLOAT64},
      {"uuid", table.extras[2].integers.data(), SIGHTLINE_INT64}};
  sightline_boxes boxes = c_boxes(table);
  boxes.columns = columns;
  boxes.column_count = 3;
  std::copy_n(table.frame.origin.begin(), 3, boxes.origin);

  std::int64_t stamp = 0;
  const sightline_frame frame{sizeof(frame), &stamp, nullptr, nullptr};
  // Returns how often the C call allocated.
  const auto run_both = [&] {
    table.frame.stamp_ns = stamp += 70'000'000;
    for (int row = 0; row < 100; ++row) table.boxes.field(BoxField::kX)[row] += 0.25F;
    EXPECT_OK(twins.cpp.run(table.view(), twins.expected));
    const AllocationCounter counter;
    const Status status =
        call_c(sightline_pipeline_run_boxes, twins.c.get(), &boxes, &frame, &twins.found);
    const std::int64_t allocations = counter.calls();
    EXPECT_OK(status);
    if (status.ok()) expect_same(*twins.found, twins.expected);
    return allocations;
  };
  const auto set = [&](const Overrides& overrides) {
    return call_c(sightline_pipeline_set, twins.c.get(), overrides.data(), overrides.size());
  };
  run_both();
  EXPECT_EQ(run_both(), 0);

  // A refused change leaves no trace, and each builds on those before it.
  EXPECT_TRUE(failed(set({"nms.0.max_keep=1", "nms.0.threshold=2"}), kInvalid, "threshold is 2"));
  EXPECT_FALSE(set({"runtime.threads=2"}).ok());
  ASSERT_OK(set({"head.score_threshold=0.5"}));
  ASSERT_OK(set({"nms.0.threshold=0.7"}));
  LiveSettings settings = twins.cpp.settings();
  settings.head.score_threshold = 0.5F;
  settings.nms[0].threshold = 0.7;
  ASSERT_OK(twins.cpp.set(settings));
  run_both();
  EXPECT_GT(twins.expected.dropped.low_score_boxes, 0);
  EXPECT_EQ(run_both(), 0);

  ASSERT_OK(call_c(sightline_pipeline_reset, twins.c.get()));
  twins.cpp.reset();
  EXPECT_EQ(run_both(), 0);

  // A result serves as an input, even to its own Pipeline.
  table = twins.expected;
  table.frame.stamp_ns = stamp += 70'000'000;
  ASSERT_OK(twins.cpp.run(table.view(), twins.expected));
  ASSERT_OK(call_c(sightline_pipeline_run_boxes, twins.c.get(), twins.found->boxes, &frame,
                   &twins.found));
  expect_same(*twins.found, twins.expected);
}

TEST(CApi, SuppressesAsCppDoes) {
  Candidates table = detector_scene(300, 10, 20, 2);
  table.scores[7] = NAN;
  const sightline_boxes boxes = c_boxes(table);
  for (const auto& [metric, same] : {std::pair(SIGHTLINE_IOU_BEV, Metric::kIouBev),
                                     {SIGHTLINE_IOU_3D, Metric::kIou3d},
                                     {SIGHTLINE_IOU_ALIGNED, Metric::kIouAligned},
                                     {SIGHTLINE_CIRCLE, Metric::kCircle},
                                     {SIGHTLINE_ON_SIGHT, Metric::kOnSight}}) {
    for (const bool limited : {false, true}) {
      sightline_nms_options given{sizeof(given), metric, limited, 0.4, 0, 0, 300};
      NmsOptions options;
      options.metric = same;
      options.threshold = 0.4;
      options.across_classes = limited;
      if (limited) options.top_k = given.top_k = 290;
      if (limited) options.max_keep = given.max_keep = 20;
      const NmsResult expected = value_of(nms(table.view(), options));

      sightline_nms* made = nullptr;
      ASSERT_OK(call_c(sightline_nms_create, &given, &made));
      const CNms owner(made);
      const sightline_nms_result* result = nullptr;
      const AllocationCounter counter;
      ASSERT_EQ(sightline_nms_run(made, &boxes, &result, nullptr), SIGHTLINE_OK);
      EXPECT_EQ(counter.calls(), 0);
      EXPECT_EQ(copy_of(result->kept, result->count), expected.kept);
      EXPECT_THAT(
          (std::vector{result->suppressed, result->invalid, result->beyond_top_k,
                       result->beyond_max_keep}),
          testing::ElementsAre(expected.suppressed, 1, limited ? 9 : 0, expected.beyond_max_keep));
    }
  }
}

TEST(CApi, GivesCppsIousInEveryLayout) {
  const Candidates a = detector_scene(6, 1, 2, 3);
  const sightline_boxes fields = c_boxes(a);
  std::vector<float> expected(6 * std::size_t{4}), found(expected.size());
  BoxesView first_four = a.boxes.view();
  first_four.count = 4;
  ASSERT_OK(iou_matrix(a.boxes.view(), first_four, {expected.data(), {6, 4}}, {Metric::kIou3d}));
  ASSERT_GT(std::accumulate(expected.begin(), expected.end(), 0.0), 5);

  for (const std::size_t length : {7, 9}) {
    std::vector<float> values(4 * length, NAN);
    for (int row = 0; row < 4; ++row) {
      const Box box = a.boxes[row];
      std::memcpy(&values[row * length], &box, sizeof(box));
    }
    auto rows = sized<sightline_boxes>();
    rows.count = 4;
    rows.values = values.data();
    rows.box_stride = length == 7 ? 0 : length;
    rows.field_stride = length == 7 ? 0 : 1;
    ASSERT_OK(call_c(sightline_iou_matrix, &fields, &rows, SIGHTLINE_IOU_3D, found.data()));
    EXPECT_EQ(found, expected);

    sightline_boxes later = fields;
    later.values += 2;
    later.count = 4;
    ASSERT_OK(call_c(sightline_iou_pairs, &later, &rows, SIGHTLINE_IOU_3D, found.data()));
    for (int row = 0; row < 4; ++row) EXPECT_EQ(found[row], expected[(row + 2) * 4 + row]);
  }
}

}  // namespace
}  // namespace sightline::test
