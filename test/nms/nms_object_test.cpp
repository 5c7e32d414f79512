// Layouts, memory and batches.
#include <algorithm>

#include "test/support/allocations.hpp"
#include "test/support/contexts.hpp"
#include "test/support/nms_checks.hpp"
#include "test/support/reference_nms.hpp"
#include "test/support/scenes.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

NmsOptions by(Strategy strategy) {
  NmsOptions options = nms_options(Metric::kIouBev, 0.3);
  options.strategy = strategy;
  return options;
}

TEST(NmsLayouts, Float16RowsReadBackwardsEqualWidenedColumns) {
  constexpr int kCount = 300;
  Candidates scene = detector_scene(kCount, 20, 30, 3);
  std::vector<Float16> rows(std::size_t{kCount} * 8);
  std::vector<std::int64_t> labels(scene.labels.rbegin(), scene.labels.rend());
  for (int i = 0; i < kCount; ++i) {
    for (int column = 0; column < 8; ++column) {
      float& value = column < 7 ? scene.boxes.field(BoxField(column))[i] : scene.scores[i];
      value = to_float(rows[(kCount - 1 - i) * 8 + column] = to_float16(value));
    }
  }
  const Float16* last = &rows.back() - 7;
  const CandidatesView view({last, DataType::kFloat16, kCount, 1, -8, {}},
                            ConstTensorView(last + 7, {kCount}, {-8}),
                            ConstTensorView(&labels.back(), {kCount}, {-1}));
  for (const Metric metric : kAllMetrics) {
    const NmsOptions options = nms_options(metric, 0.4);
    EXPECT_EQ(kept_every_way(view, options), reference_nms(scene, options).kept);
  }
}

TEST(NmsLayouts, BadViewsAreNamed) {
  const Candidates scene = detector_scene(3, 1, 5, 4);
  const auto refused = [&](const auto& spoil, StatusCode code, const std::string& part) {
    CandidatesView view = scene.view();
    spoil(view);
    return failed(nms(view, {}), code, part);
  };
  const std::int64_t wide[] = {0, std::int64_t{1} << 32, 0};
  EXPECT_TRUE(refused([](auto& v) { v.boxes.data = nullptr; }, StatusCode::kNullPointer, "boxes"));
  EXPECT_TRUE(refused([](auto& v) { v.boxes.type = DataType::kFloat64; }, StatusCode::kUnsupported,
                      "boxes are float64, expected float32 or float16"));
  EXPECT_TRUE(refused([](auto& v) { v.scores.shape = {2}; }, StatusCode::kInvalidArgument,
                      "scores have shape [2], expected [3]"));
  EXPECT_TRUE(refused([](auto& v) { v.labels = v.scores; }, StatusCode::kUnsupported,
                      "labels are float32"));
  EXPECT_TRUE(refused([&](auto& v) { v.labels = ConstTensorView(wide, {3}); },
                      StatusCode::kInvalidArgument, "label of box 1 is 4294967296"));
  EXPECT_TRUE(refused([](auto& v) { v.boxes.device.kind = DeviceKind::kCuda; },
                      StatusCode::kUnsupported, "boxes are on cuda:0"));

  EXPECT_TRUE(
      refused([](auto& v) { v.labels.data = nullptr; }, StatusCode::kNullPointer, "labels"));
  EXPECT_TRUE(refused([&](auto& v) { v.boxes = BoxesView::from_rows(scene.scores.data(), 3, 5); },
                      StatusCode::kInvalidArgument, "rows of at least 7"));
  EXPECT_TRUE(refused([](auto& v) { v.boxes.field_stride = BoxesView().field_stride; },
                      StatusCode::kInvalidArgument, "no layout"));

  NmsOptions by_class;
  by_class.class_thresholds[0] = 0.1;
  EXPECT_TRUE(failed(nms({scene.boxes.view(), scene.scores.data()}, by_class),
                     StatusCode::kInvalidArgument, "have no labels"));
}

TEST(NmsMemory, AWarmRunAllocatesNothingAndForgetsEarlierFrames) {
  for (const Strategy strategy : {Strategy::kGrid, Strategy::kMask}) {
    NmsOptions options = by(strategy);
    options.record_suppressors = true;
    Nms suppressor = value_of(Nms::create(options, cpu_context(2)));
    ASSERT_OK(suppressor.reserve(1500, Growth::kFixed));
    NmsResult result;
    ASSERT_OK(suppressor.run({}, result));
    for (const int count : {20, 1500, 3, 700}) {
      const Candidates scene = detector_scene(count, 40, 40, count);
      const AllocationCounter allocations;
      const Status status = suppressor.run(scene.view(), result);
      EXPECT_EQ(allocations.calls(), 0);
      ASSERT_OK(status);
      EXPECT_EQ(result.kept, reference_nms(scene, options).kept);
    }
    EXPECT_TRUE(failed(suppressor.run(detector_scene(1501, 9, 9, 5).view(), result),
                       StatusCode::kCapacityExceeded, "1501 boxes, expected at most"));
    EXPECT_EQ(result.kept, Indices{});
  }
}

TEST(NmsMemory, AHundredThousandBoxesNeedUnder64MiB) {
  const Candidates scene = detector_scene(100'000, 1000, 200, 6);
  Indices kept[2];
  for (const Strategy strategy : {Strategy::kMask, Strategy::kGrid}) {
    const AllocationCounter allocations;
    kept[strategy == Strategy::kGrid] =
        value_of(nms(scene.view(), by(strategy), cpu_context(8))).kept;
    EXPECT_LT(allocations.bytes(), 64 << 20);
  }
  EXPECT_EQ(kept[0], kept[1]);
  EXPECT_GT(*std::max_element(kept[0].begin(), kept[0].end()), 65'535);
}

TEST(NmsMemory, AnyFailedAllocationIsAStatusAndLeavesTheObjectUsable) {
  const Candidates small = detector_scene(40, 4, 20, 7);
  const Candidates large = detector_scene(200, 9, 20, 8);
  for (const Strategy strategy : {Strategy::kGrid, Strategy::kMask}) {
    for (int successes = 0;; ++successes) {
      Nms suppressor = value_of(Nms::create(by(strategy)));
      NmsResult result;
      ASSERT_OK(suppressor.run(small.view(), result));
      {
        const FailingAllocation failing(successes);
        const StatusCode code = suppressor.run(large.view(), result).code();
        if (!FailingAllocation::happened()) break;
        // A frame that lacked only the room for later ones is complete.
        if (code == StatusCode::kOk) {
          EXPECT_EQ(result.kept, reference_nms(large, by(strategy)).kept);
        } else {
          EXPECT_EQ(code, StatusCode::kOutOfMemory);
        }
      }
      for (const Candidates* scene : {&small, &large}) {
        ASSERT_OK(suppressor.run(scene->view(), result));
        EXPECT_EQ(result.kept, reference_nms(*scene, by(strategy)).kept);
      }
    }
  }
}

TEST(NmsObject, OptionsCanChangeAndABadChangeKeepsTheOldOnes) {
  const Candidates scene = detector_scene(400, 20, 30, 9);
  NmsOptions options = by(Strategy::kGrid);
  options.top_k = 10;
  Nms suppressor = value_of(Nms::create(options));
  NmsResult result;
  ASSERT_OK(suppressor.run(scene.view(), result));
  for (const Strategy strategy : {Strategy::kGrid, Strategy::kMask}) {
    options = by(strategy);
    options.metric = Metric::kIou3d;
    ASSERT_OK(suppressor.set_options(options));
    EXPECT_FALSE(suppressor.set_options(nms_options(Metric::kIouBev, 2)).ok());
    ASSERT_OK(suppressor.run(scene.view(), result));
    EXPECT_EQ(result.kept, reference_nms(scene, options).kept);
  }
}

TEST(NmsBatch, EqualsEachFrameAloneAndSurvivesABadOne) {
  std::vector<Candidates> scenes;
  for (const int count : {300, 0, 17, 900, 64, 5, 410}) {
    scenes.push_back(detector_scene(count, 20, 30, count));
  }
  std::vector<CandidatesView> frames(scenes.size());
  std::transform(scenes.begin(), scenes.end(), frames.begin(), [](auto& s) { return s.view(); });
  frames[2].scores.data = frames[5].scores.data = nullptr;
  scenes[2].clear();
  scenes[5].clear();

  for (const Strategy strategy : {Strategy::kGrid, Strategy::kMask}) {
    for (const int threads : {1, 3}) {
      Nms suppressor = value_of(Nms::create(by(strategy), cpu_context(threads)));
      std::vector<NmsResult> results;
      EXPECT_TRUE(
          failed(suppressor.run_batch(frames, results), StatusCode::kNullPointer, "frame 2"));
      ASSERT_EQ(results.size(), scenes.size());
      for (std::size_t frame = 0; frame < scenes.size(); ++frame) {
        EXPECT_EQ(results[frame].kept, reference_nms(scenes[frame], by(strategy)).kept);
      }
    }
  }
}

}  // namespace
}  // namespace sightline::test
