// Every call of the library that returns a Status or Result, under failing allocations.
#include <spdlog/logger.h>
#include <spdlog/sinks/sink.h>

#include <cmath>

#include "sightline/conversions.hpp"
#include "sightline/device_buffer.hpp"
#include "sightline/differentiable_iou.hpp"
#include "sightline/head_decoder.hpp"
#include "sightline/iou.hpp"
#include "sightline/mask.hpp"
#include "sightline/ops.hpp"
#include "sightline/points_in_boxes.hpp"
#include "sightline/resolved_config.hpp"
#include "test/soak/sweep.hpp"
#include "test/soak/workloads.hpp"
#include "test/support/head_frames.hpp"
#include "test/support/scenes.hpp"

namespace sightline::soak {
namespace {

using test::FailingAllocation;
using test::Shortage;

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> all = make_workloads(2, 1);
  return all;
}

/// A wall's foot, a car's side and the ground, more densely the more points there are.
std::vector<float> small_cloud(int points) {
  std::vector<float> values;
  for (int point = 0; point < points; ++point) {
    const float along = 4 * static_cast<float>(point) / static_cast<float>(points);
    const auto level = static_cast<float>(point % 4);
    values.insert(values.end(),
                  {1 + along, point % 8 < 4 ? 2 : along / 2, level / 2 - 1.7F, level});
  }
  return values;
}

PointsView points_of(const std::vector<float>& values) {
  return PointsView::from_floats(values.data(), static_cast<std::int64_t>(values.size() / 4), 4);
}

const std::vector<float> kFew = small_cloud(40);
const std::vector<float> kMany = small_cloud(400);
const PointsView kNullPoints = PointsView::from_floats(nullptr, 3, 4);
const VoxelOptions kGrid{{0, 0, -3, 6.4F, 3.2F, 1}, {0.2F, 0.2F, 4}, 3, 500};

template <class Call>
Status without_memory(const Call& call) {
  const FailingAllocation failing(0, Shortage::kLasting);
  return call();
}

TEST(OutOfMemory, DefaultContextTakesNone) {
  const FailingAllocation failing(0, Shortage::kLasting);
  EXPECT_EQ(Context().threads(), 1);
}

TEST(OutOfMemory, Contexts) {
  for (const std::string& backend : {std::string("cpu"), available_backends().at(1)}) {
    ContextOptions options;
    options.backend = backend;
    options.threads = 4;
    sweep([&](Trial& trial) {
      const Context context = SWEPT_VALUE(Context::create(options));
      DeviceBuffer buffer(context);
      std::vector<char> bytes(100, 7);
      SWEPT_OK(buffer.reserve(64));
      SWEPT_OK(buffer.copy_from_host(bytes.data(), 64));
      SWEPT_REFUSAL(buffer.copy_from_host(bytes.data(), 65));
      SWEPT_REFUSAL(buffer.copy_to_host(nullptr, 1));
      SWEPT_OK(context.synchronize());
    });
  }
}

TEST(OutOfMemory, RefusalsOfOptionsAndNames) {
  ContextOptions context;
  context.threads = 0;
  NmsOptions nms;
  nms.threshold = 2;
  VoxelOptions voxels;
  voxels.max_points = 0;
  PreprocessOptions preprocess;
  preprocess.past_sweeps = -1;
  BevOptions bev;
  bev.cell_size = 0;
  CandidateFilter filter;
  filter.score_threshold = NAN;
  const PillarOptions pillars{{}};
  const GeometricHeadOptions geometric;
  const AnchorHeadOptions anchor;
  const CenterHeadOptions center;
  PipelineConfig config;
  config.nms.emplace_back().threshold = NAN;
  sweep([&](Trial& trial) {
    const auto refuse = [&](const auto&... options) {
      ([&](const auto& one) { SWEPT_REFUSAL(validate(one)); }(options), ...);
    };
    refuse(context, nms, static_cast<const SuppressionRule&>(nms), voxels, preprocess, bev, filter,
           pillars, geometric, anchor, center, config);
    SWEPT_REFUSAL(grid_size(voxels));
    SWEPT_REFUSAL(parse_metric("?"));
    SWEPT_REFUSAL(parse_strategy("?"));
    SWEPT_REFUSAL(parse_head_type("?"));
    SWEPT_REFUSAL(parse_pillar_preset("?"));
    SWEPT_REFUSAL(parse_pillar_quantity("?"));
    SWEPT_REFUSAL(parse_anchor_convention("?"));
    SWEPT_REFUSAL(parse_center_convention("?"));
    SWEPT_REFUSAL(Pipeline::create(config));
  });
}

TEST(OutOfMemory, Conversions) {
  const Pose bad{{NAN, 0, 0}};
  Candidates candidates = test::detector_scene(2, 1, 5, 1);
  Detections detections;
  detections.extras = {{"vx", {}}};
  MovingBox box;
  sweep([&](Trial& trial) {
    SWEPT_REFUSAL(BoxesView::from_tensor({}));
    SWEPT_REFUSAL(validate(bad));
    SWEPT_REFUSAL(compose(bad, {}));
    SWEPT_REFUSAL(inverse(bad));
    SWEPT_REFUSAL(apply_pose(bad, box));
    SWEPT_REFUSAL(apply_pose(bad, box.box));
    SWEPT_REFUSAL(apply_pose(bad, candidates));
    SWEPT_REFUSAL(apply_pose(bad, candidates.boxes));
    SWEPT_REFUSAL(apply_pose({}, detections));
    SWEPT_REFUSAL(to_nuscenes(box, bad));
    SWEPT_REFUSAL(from_nuscenes({}, bad));
    SWEPT_REFUSAL(KittiCamera::create({}));
  });
}

TEST(OutOfMemory, OperatorsAndIou) {
  std::vector<float> values(8, 1.5F);
  const TensorView some(values.data(), {8});
  const TensorView one(values.data(), {1});
  const Boxes boxes{{0, 0, 0, 1, 1, 1, 0}};
  sweep([&](Trial& trial) {
    SWEPT_REFUSAL(ops::floor(some, one));
    SWEPT_REFUSAL(ops::max(some, some));
    SWEPT_REFUSAL(ops::select(some, some, some, some));
    SWEPT_REFUSAL(ops::upsample_nearest3d(some, some));
    const ops::UnaryPlan floor = SWEPT_VALUE(ops::plan_floor(some, some));
    SWEPT_REFUSAL(floor.run(values.data() + 1, values.data()));
    const bool yes = true;
    const ops::SelectPlan select = SWEPT_VALUE(ops::plan_select({&yes, {1}}, one, one, one));
    SWEPT_REFUSAL(select.run(&yes, &yes, &yes, values.data()));
    SWEPT_REFUSAL(iou_matrix(boxes.view(), boxes.view(), some));
    SWEPT_REFUSAL(iou_pairs(boxes.view(), boxes.view(), some));
    SWEPT_REFUSAL(iou_forward(boxes.view(), boxes.view(), some));
    SWEPT_REFUSAL(iou_backward(boxes.view(), boxes.view(), one, some, some));
  });
}

TEST(OutOfMemory, PointsInBoxes) {
  const Boxes boxes{{2, 2, -1, 2, 1, 2, 0}, {0, 0, 0, 90, 90, 1, 1}};
  sweep([&](Trial& trial) {
    BoxIndex index;
    std::vector<PointBoxPair> pairs;
    SWEPT_OK(index.reserve(1));
    SWEPT_REFUSAL(index.set_boxes(boxes.view(), {{NAN, 0, 0}}));
    SWEPT_OK(index.set_boxes(boxes.view()));
    SWEPT_REFUSAL(index.find_all(kNullPoints, pairs));
    SWEPT_OK(index.find_all(points_of(kFew), pairs));
    trial.note(pairs);
    trial.note(SWEPT_VALUE(points_in_boxes(points_of(kFew), boxes.view())));
  });
}

void sweep_nms(Strategy strategy, const Context& context, int boxes) {
  const Candidates few = test::detector_scene(boxes / 4, 2, 10, 1);
  const Candidates many = test::detector_scene(boxes, 3, 10, 2);
  const std::vector<CandidatesView> frames{many.view(), few.view()};
  NmsOptions options;
  options.strategy = strategy;
  NmsOptions recording = options;
  recording.record_suppressors = true;
  const std::vector<std::int64_t> kept = required(nms(few.view(), options)).kept;
  sweep([&](Trial& trial) {
    Nms suppressor = SWEPT_VALUE(Nms::create(options, context));
    NmsResult result;
    SWEPT_OK(suppressor.reserve(few.size()));
    result.kept.reserve(few.size());
    result.suppressed_by.reserve(few.size());
    trial.after_failure = [&] {
      const auto run = [&] { return suppressor.run(few.view(), result); };
      EXPECT_OK(context.device() == Device{} ? without_memory(run) : run());
      EXPECT_EQ(result.kept, kept);
    };
    SWEPT_REFUSAL(suppressor.reserve(-1));
    SWEPT_REFUSAL(suppressor.run({few.boxes.view(), nullptr}, result));
    SWEPT_OK(suppressor.run(many.view(), result));
    trial.note(result.kept);
    if (context.device() != Device{}) return;  // The emulator allocates much, and takes long.
    SWEPT_OK(suppressor.set_options(recording));
    std::vector<NmsResult> results;
    SWEPT_OK(suppressor.run_batch(frames, results));
    for (const NmsResult& each : results) trial.note(each.suppressed_by);
    trial.note(SWEPT_VALUE(nms(few.view(), options)).kept);
  });
}

TEST(OutOfMemory, Nms) {
  sweep_nms(Strategy::kGrid, context_with(2), 200);
  sweep_nms(Strategy::kMask, context_with(2), 200);
}

TEST(OutOfMemory, NmsOnAscend) {
  ContextOptions options;
  options.backend = available_backends().at(1);
  if (options.backend != "ascend-emulator") GTEST_SKIP() << "CANN's own allocations must not fail";
  options.device_index = 2;
  sweep_nms(Strategy::kMask, required(Context::create(options)), 8);
}

TEST(OutOfMemory, MaskRoute) {
  const Candidates scene = test::detector_scene(32, 3, 10, 1);
  const SuppressionRule rule;
  sweep([&](Trial& trial) {
    SWEPT_REFUSAL(make_tiling(0, DataType::kFloat32, 1));
    SWEPT_REFUSAL(make_tiling(0, DataType::kFloat32, Context()));
    const Tiling tiling = SWEPT_VALUE(make_tiling(32, DataType::kFloat32, 2));
    std::vector<std::int16_t> values(std::size_t{32} * 32);
    const TensorView mask(values.data(), {32, 32});
    MaskKernel kernel = SWEPT_VALUE(MaskKernel::create(rule));
    SWEPT_OK(kernel.reserve(4));
    SWEPT_REFUSAL(kernel.run(mask));
    SWEPT_REFUSAL(kernel.bind({}, scene.boxes.view()));
    SWEPT_OK(kernel.bind(tiling, scene.boxes.view()));
    SWEPT_REFUSAL(kernel.run({0, 1}, mask));
    SWEPT_OK(kernel.run(mask));
    MaskReduction reduction;
    SWEPT_REFUSAL(reduction.reset({}));
    SWEPT_REFUSAL(reduction.add_rows(mask));
    SWEPT_OK(reduction.reset(tiling));
    SWEPT_OK(reduction.add_rows(mask));
    trial.note(reduction.kept());
  });
}

TEST(OutOfMemory, VoxelsAndPillars) {
  const PillarOptions features;
  sweep([&](Trial& trial) {
    Voxelizer voxelizer = SWEPT_VALUE(Voxelizer::create(kGrid));
    PillarStage stage = SWEPT_VALUE(PillarStage::create(features));
    PillarScatter scatter = SWEPT_VALUE(PillarScatter::create(kGrid, 2));
    Voxels voxels;
    ConstTensorView view;
    SWEPT_OK(voxelizer.reserve(10));
    SWEPT_OK(voxels.reserve(kGrid, 10, 4));
    SWEPT_OK(stage.reserve(10, 2));
    for (const std::vector<float>* cloud : {&kFew, &kMany, &kFew}) {
      SWEPT_OK(voxelizer.run(points_of(*cloud), voxels));
      SWEPT_OK(stage.run(voxels, view));
      trial.note(view);
    }
    VoxelAssignment assignment;
    SWEPT_REFUSAL(voxels.reserve(kGrid, 10, 0));
    SWEPT_REFUSAL(voxelizer.reserve(-1));
    SWEPT_REFUSAL(voxelizer.run(kNullPoints, voxels));
    SWEPT_REFUSAL(voxelizer.assign(kNullPoints, assignment));
    SWEPT_REFUSAL(voxelizer.gather(kNullPoints, {}));
    SWEPT_REFUSAL(stage.reserve(1, 0));
    SWEPT_REFUSAL(stage.write(voxels, {}));
    SWEPT_REFUSAL(scatter.run({}, {}, view));
  });
}

TEST(OutOfMemory, SweepsKeepTheirHistory) {
  PreprocessOptions options;
  options.past_sweeps = 2;
  sweep([&](Trial& trial) {
    Preprocessor preprocessor = SWEPT_VALUE(Preprocessor::create(options));
    PreprocessedCloud cloud;
    Frame frame;
    frame.world_from_sensor = Pose();
    SWEPT_OK(preprocessor.reserve(10));
    for (const std::vector<float>* scan : {&kFew, &kMany, &kFew}) {
      frame.points = points_of(*scan);
      frame.stamp_ns = frame.stamp_ns.value_or(0) + 1000;
      SWEPT_OK(preprocessor.run(frame, cloud));
      trial.note({static_cast<const float*>(cloud.points.data), {cloud.points.count, 5}});
      SWEPT_REFUSAL(preprocessor.run(kNullPoints, cloud));
    }
  });
}

TEST(OutOfMemory, BevStageAndGeometricHead) {
  const BevOptions grid{{-6, -6, -3, 6, 6, 3}};
  const GeometricHeadOptions& options = workloads()[0].config.head.geometric;
  sweep([&](Trial& trial) {
    BevStage stage = SWEPT_VALUE(BevStage::create(grid));
    GeometricHead head = SWEPT_VALUE(GeometricHead::create(options));
    BevMaps maps;
    Candidates candidates;
    SWEPT_REFUSAL(stage.reserve(-1));
    SWEPT_REFUSAL(head.reserve(-1));
    SWEPT_REFUSAL(stage.run(kNullPoints, maps));
    SWEPT_REFUSAL(head.run(kNullPoints, maps, candidates));
    SWEPT_OK(stage.run(points_of(kMany), maps));
    SWEPT_OK(head.run(points_of(kMany), maps, candidates));
    trial.note(maps.height);
    trial.note(candidates.scores);
  });
}

TEST(OutOfMemory, HeadDecoder) {
  const AnchorHeadOptions options = test::anchor_options(AnchorConvention::kOpenPcdet, 3, 2);
  test::HeadFrame frame(options);
  frame.randomize(1, 0);
  const HeadTensors& tensors = frame.tensors();
  const HeadTensors none;
  sweep([&](Trial& trial) {
    HeadDecoder decoder = SWEPT_VALUE(HeadDecoder::create(options, {}));
    Candidates candidates;
    DropCounts dropped;
    SWEPT_REFUSAL(decoder.reserve(-1));
    SWEPT_REFUSAL(decoder.batch_size(none));
    SWEPT_REFUSAL(decoder.run(tensors, 1, candidates, dropped));
    SWEPT_OK(decoder.run(tensors, candidates, dropped));
    trial.note(candidates.scores);
  });
}

TEST(OutOfMemory, MakingAPipeline) {
  for (const Workload& workload : workloads()) {
    SCOPED_TRACE(workload.name);
    PipelineConfig config = workload.config;
    config.bev.range = {-6, -6, -3, 6, 6, 3};
    config.capacity = {100, 100};
    config.runtime.threads = 2;
    sweep([&](Trial& trial) {
      const Pipeline pipeline = SWEPT_VALUE(Pipeline::create(config));
      SWEPT_OK(pipeline.make_detections());
    });
  }
}

TEST(OutOfMemory, ChangingAPipeline) {
  const std::string yaml =
      "version: 1\nhead: {type: boxes}\ntracker: {frame_period: 0.1, predict: {}}\n"
      "capacity: {candidates: 20}";
  const std::vector<std::string> changes{"nms=[{metric: iou_bev, threshold: 0.1}]"};
  const PipelineConfig config = required(parse_config(yaml));
  const Candidates boxes = test::detector_scene(2, 1, 5, 1);
  sweep([&](Trial& trial) {
    Pipeline pipeline = required(Pipeline::create(config));
    Detections found;
    ASSERT_OK(pipeline.run(boxes.view(), found));
    trial.after_failure = [&] { EXPECT_TRUE(pipeline.settings().nms.empty()); };
    const ChangedConfig changed = SWEPT_VALUE(change_config(yaml, changes));
    SWEPT_OK(pipeline.set(changed.settings));
    ASSERT_OK(pipeline.run(boxes.view(), found));
    trial.note(found.find_extra("age")->integers);
  });
}

TEST(OutOfMemory, AGrowingPipeline) {
  for (const Workload& workload : workloads()) {
    SCOPED_TRACE(workload.name);
    sweep([&](Trial& trial) {
      Pipeline pipeline = required(make_pipeline(workload.config, {}));
      Detections found = warm_detections(pipeline);
      const Sample& plain = workload.deck[0];
      const Sample& oversized = workload.deck[1];
      trial.after_failure = [&] {
        EXPECT_EQ(found.size() + pipeline.candidates().size(), 0);
        const Status status = without_memory([&] { return plain.run(pipeline, found); });
        EXPECT_TRUE(matches(status, found, plain.if_growing));
      };
      EXPECT_TRUE(matches(SWEPT(oversized.run(pipeline, found)), found, oversized.if_growing));
    });
  }
}

TEST(OutOfMemory, AFailedReserveKeepsTheOldLimits) {
  const PipelineConfig& config = workloads()[1].config;
  sweep([&](Trial& trial) {
    Pipeline pipeline = required(make_pipeline(config, {}));
    ASSERT_OK(pipeline.reserve({100, 0, Growth::kFixed}));
    trial.after_failure = [&] {
      EXPECT_TRUE(test::failed(pipeline.prepare(points_of(kMany)), StatusCode::kCapacityExceeded,
                               "capacity of 100"));
    };
    SWEPT_OK(pipeline.reserve({30'000, 5000, Growth::kFixed}));
    SWEPT_OK(pipeline.prepare(points_of(kMany)));
    trial.note(pipeline.prepared().pillar_features);
  });
}

TEST(OutOfMemory, BatchesOfTensors) {
  const PipelineConfig& config = workloads()[2].config;
  test::HeadFrame frame(config.head.center);
  frame.randomize(1, -4);
  const HeadTensors& tensors = frame.tensors();
  sweep([&](Trial& trial) {
    Pipeline pipeline = required(Pipeline::create(config));
    std::vector<Detections> results;
    SWEPT_OK(pipeline.run_batch(tensors, results));
    trial.note(results.at(0).extras.at(1).values);
  });
}

TEST(WarmFrames, TensorsAndBoxesMayTakeTurns) {
  const Workload& center = workloads()[2];
  const Candidates boxes{{{0, 0, 0, 1, 1, 1, 0}}, {1}, {0}};
  Pipeline pipeline = required(Pipeline::create(center.config));
  Detections of_tensors = required(pipeline.make_detections());
  Detections of_boxes = required(pipeline.make_detections());
  const std::int64_t allocations = thread_allocations();
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_OK(pipeline.run(boxes.view(), of_boxes));
    EXPECT_TRUE(pipeline.candidates().extras.empty());
    EXPECT_TRUE(
        matches(center.deck[0].run(pipeline, of_tensors), of_tensors, center.deck[0].if_growing));
  }
  EXPECT_EQ(thread_allocations(), allocations);
}

TEST(HostCode, ALoggerThatThrowsLosesOnlyItsMessage) {
  struct Sink : spdlog::sinks::sink {
    void log(const spdlog::details::log_msg& /*message*/) override { throw ++messages; }
    void flush() override {}
    void set_pattern(const std::string& /*pattern*/) override {}
    void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}
    int messages = 0;
  };
  const auto sink = std::make_shared<Sink>();
  ContextOptions options;
  options.logger = std::make_shared<spdlog::logger>("host", sink);
  options.logger->set_level(spdlog::level::debug);
  options.logger->set_error_handler([](const std::string& text) { throw std::logic_error(text); });
  EXPECT_OK(make_tiling(5, DataType::kFloat32, required(Context::create(options))));
  EXPECT_EQ(sink->messages, 1);
}

TEST(HostCode, ANetworkThatThrowsLeavesThePipelineUsable) {
  struct Thrower : Network {
    Status run(const PreparedFrame& /*input*/, const Context& /*context*/,
               HeadTensors& /*outputs*/) override {
      if (calls++ == 0) throw std::bad_alloc();
      throw std::logic_error("the engine is gone");
    }
    int calls = 0;
  };
  const Workload& pillars = workloads()[1];
  const Sample& plain = pillars.deck[0];
  Pipeline pipeline = required(Pipeline::create(pillars.config));
  Detections found;
  pipeline.set_network(std::make_shared<Thrower>());
  EXPECT_EQ(plain.run(pipeline, found).code(), StatusCode::kOutOfMemory);
  EXPECT_THROW(static_cast<void>(plain.run(pipeline, found)), std::logic_error);
  pipeline.set_network(required(make_stand_in_network(pillars.config, {}, Fault::kNone)));
  EXPECT_TRUE(matches(plain.run(pipeline, found), found, plain.if_growing));
}

}  // namespace
}  // namespace sightline::soak
