#include "sightline/preprocess.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <cmath>
#include <random>
#include <sstream>

#include "test/support/allocations.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline {
namespace {

using test::failed;
using test::value_of;
using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

using Point = std::array<float, 5>;
using Cloud = std::vector<Point>;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr std::int64_t kTick = 125'000'000;

Pose pose_at(double x, double y, double yaw = 0) {
  return {{x, y, 0}, {std::cos(yaw / 2), 0, 0, std::sin(yaw / 2)}};
}

Frame frame_of(const Cloud& cloud, std::optional<std::int64_t> stamp_ns = {},
               std::optional<Pose> pose = {}) {
  Frame frame(PointsView::from_floats(reinterpret_cast<const float*>(cloud.data()),
                                      static_cast<std::int64_t>(cloud.size()), 5));
  frame.stamp_ns = stamp_ns;
  frame.world_from_sensor = pose;
  return frame;
}

PreprocessOptions with_sweeps(int count) {
  PreprocessOptions options;
  options.past_sweeps = count;
  return options;
}

class Preprocess : public testing::Test {
 protected:
  void make(const PreprocessOptions& options) {
    ContextOptions settings;
    settings.logger = std::make_shared<spdlog::logger>(
        "test", std::make_shared<spdlog::sinks::ostream_sink_st>(log_));
    settings.logger->set_pattern("%v");
    stage_ = value_of(Preprocessor::create(options, value_of(Context::create(settings))));
  }

  Cloud run(const Frame& frame) {
    EXPECT_OK(stage_.run(frame, result_));
    const auto* first = static_cast<const Point*>(result_.points.data);
    return {first, first + result_.points.count};
  }

  /// Runs a scan of one point whose intensity is `id`, and gives the ids in the result.
  std::vector<float> step(float id, std::optional<std::int64_t> stamp_ns,
                          std::optional<Pose> pose = Pose()) {
    std::vector<float> ids;
    for (const Point& point : run(frame_of({{5, 0, 0, id, 0}}, stamp_ns, pose))) {
      ids.push_back(point[3]);
    }
    return ids;
  }

  std::ostringstream log_;
  Preprocessor stage_ = value_of(Preprocessor::create({}));
  PreprocessedCloud result_;
};

TEST_F(Preprocess, PassesAScanThroughWhenThereIsNothingToDo) {
  const Cloud scan{{1, 2, 3, 128, 17}};
  EXPECT_TRUE(stage_.passes_through());
  EXPECT_EQ(run(frame_of(scan)), scan);
  EXPECT_EQ(result_.points.data, scan.data());
}

TEST_F(Preprocess, ReplacesTheRingNumberAndScalesIntensityOnlyOnRequest) {
  const Cloud scan{{-0.0F, 2, 3, 128, 17}};
  PreprocessOptions options;
  options.time_lag = TimeLag::kStamps;
  make(options);
  EXPECT_EQ(run(frame_of(scan)), (Cloud{{0, 2, 3, 128, 0}}));
  EXPECT_TRUE(std::signbit(run(frame_of(scan))[0][0]));

  options.time_lag = TimeLag::kInput;
  options.intensity_scale = 1.0F / 256;
  make(options);
  EXPECT_EQ(run(frame_of(scan)), (Cloud{{0, 2, 3, 0.5, 17}}));
  EXPECT_TRUE(failed(stage_.run(PointsView::from_floats(scan[0].data(), 1, 4), result_),
                     StatusCode::kInvalidArgument, "4 fields, expected a fifth"));
}

TEST_F(Preprocess, MovesRecordsOfAnyLayoutAndDropsNonFinitePoints) {
  PreprocessOptions options;
  options.model_from_sensor = {{1, 0, 2}, {0.707, 0, 0, 0.707}};
  make(options);
  struct Record {
    std::uint8_t intensity;
    double x, y, z;
  };
  const Record records[] = {{1, NAN, 0, 0}, {200, 10, 3, -1}, {2, 0, 0, kInfinity}};
  const DataType wide = DataType::kFloat64;
  PointsView view = PointsView::from_records(
      records, 3, sizeof(Record), {{8, wide}, {16, wide}, {24, wide}, {0, DataType::kUint8}});
  EXPECT_EQ(run(view), (Cloud{{-2, 10, 1, 200, 0}}));
  EXPECT_EQ(result_.non_finite_points, 2);
  view.field_count = 3;
  EXPECT_EQ(run(view), (Cloud{{-2, 10, 1, 0, 0}}));
  EXPECT_EQ(run(PointsView()), Cloud());
}

TEST_F(Preprocess, CutsTheInsideOfTheEgoBoxInItsOwnFrame) {
  const Cloud scan{{0.5, 0, 0, 1, 0}, {1, 0, 0, 2, 0}, {-10, 0, 0, 3, 0}};
  PreprocessOptions options;
  options.model_from_sensor = pose_at(10, 0);
  options.ego_box = EgoBox{{-1, -1, -1, 1, 1, 1}};
  make(options);
  EXPECT_EQ(run(frame_of(scan)), (Cloud{{11, 0, 0, 2, 0}, {0, 0, 0, 3, 0}}));
  EXPECT_EQ(result_.ego_points, 1);
  options.ego_box->frame = CoordinateFrame::kModel;
  make(options);
  EXPECT_EQ(run(frame_of(scan)), (Cloud{{10.5, 0, 0, 1, 0}, {11, 0, 0, 2, 0}}));
}

TEST_F(Preprocess, CutsOnlyPastSweepsAsNuScenesDoes) {
  PreprocessOptions options = with_sweeps(1);
  options.ego_box = EgoBox{{-1, -1, -kInfinity, 1, 1, kInfinity}, CoordinateFrame::kSensor, true};
  make(options);
  const Cloud scan{{0.5, 0.5, -9, 1, 17}, {3, 0, 0, 2, 18}};
  run(frame_of(scan, 0, Pose()));
  EXPECT_EQ(run(frame_of(scan, kTick, pose_at(3, 0))),
            (Cloud{{0.5, 0.5, -9, 1, 0}, {3, 0, 0, 2, 0}, {0, 0, 0, 2, 0.125}}));
  EXPECT_EQ(result_.ego_points, 0);
}

TEST_F(Preprocess, AStillWorldCoincidesAcrossSweepsFarFromTheMapOrigin) {
  constexpr int kCount = 1300;
  constexpr std::int64_t kEpoch = 1'700'000'000'000'000'001;
  PreprocessOptions options = with_sweeps(2);
  options.model_from_sensor = {{1, 2, 3}, {0.8, 0.2, -0.4, 0.4}};
  make(options);
  Cloud merged;
  for (int tick = 0; tick < 6; ++tick) {
    const double yaw = 0.4 * tick;
    std::mt19937 random(1);
    std::uniform_real_distribution<double> place(-40, 40);
    Cloud scan;
    for (int i = 0; i < kCount; ++i) {
      const double x = place(random) - 1.013 * tick;
      const double y = place(random) + 0.507 * tick;
      scan.push_back({static_cast<float>(x * std::cos(yaw) + y * std::sin(yaw)),
                      static_cast<float>(y * std::cos(yaw) - x * std::sin(yaw)), 1,
                      static_cast<float>(i), 17});
    }
    merged = run(frame_of(scan, kEpoch + tick * kTick,
                          pose_at(6e5 + 1.013 * tick, 5.4e6 - 0.507 * tick, yaw)));
    ASSERT_EQ(result_.past_sweeps, std::min(tick, 2));
  }
  ASSERT_EQ(merged.size(), 3U * kCount);
  for (int i = 0; i < 3 * kCount; ++i) {
    const int sweep = i / kCount;
    Point expected = merged[i % kCount];
    expected[4] = 0.125F * static_cast<float>(sweep);
    ASSERT_THAT(merged[i], Pointwise(FloatNear(2e-5F), expected)) << i;
  }
}

TEST_F(Preprocess, AFrameWithNoPoseOrStampGoesOnAloneAndWarnsOnce) {
  make(with_sweeps(2));
  step(1, 0);
  EXPECT_THAT(step(2, kTick, std::nullopt), ElementsAre(2));
  EXPECT_THAT(step(3, std::nullopt), ElementsAre(3));
  EXPECT_THAT(step(4, 3 * kTick), ElementsAre(4, 1));
  EXPECT_EQ(log_.str(),
            "preprocess: past_sweeps is 2 but a frame has no pose, so it is used alone\n");
}

TEST_F(Preprocess, ARepeatedStampReplacesItsScanAndAnEarlierOneStartsAnew) {
  make(with_sweeps(2));
  for (int id = 1; id <= 4; ++id) step(static_cast<float>(id), id);
  EXPECT_THAT(step(5, 4), ElementsAre(5, 3, 2));
  EXPECT_THAT(step(6, 4), ElementsAre(6, 3, 2));
  EXPECT_THAT(step(7, 5), ElementsAre(7, 6, 3));
  EXPECT_THAT(step(8, 4), ElementsAre(8));
  EXPECT_THAT(step(9, 9), ElementsAre(9, 8));
  EXPECT_THAT(step(10, -1), ElementsAre(10));
  EXPECT_EQ(log_.str(), "preprocess: stamp_ns went back from 5 to 4, so a new sequence starts\n");
  stage_.reset();
  EXPECT_THAT(step(11, 20), ElementsAre(11));
}

TEST_F(Preprocess, LeavesOutSweepsBeyondTheMaximumAge) {
  PreprocessOptions options = with_sweeps(5);
  options.max_sweep_age = 0.3;
  make(options);
  step(1, INT64_MIN);
  EXPECT_THAT(step(2, 0), ElementsAre(2));
  EXPECT_THAT(step(3, 300'000'000), ElementsAre(3, 2));
  EXPECT_THAT(step(4, 300'000'001), ElementsAre(4, 3));
}

TEST_F(Preprocess, AFailedOrUndoneFrameLeavesTheHistory) {
  make(with_sweeps(3));
  ASSERT_OK(stage_.reserve(1, Growth::kFixed));
  step(1, 10);
  for (const double w : {0.0, 2.0, double{NAN}}) {
    EXPECT_TRUE(failed(stage_.run(frame_of({}, 5, Pose{{}, {w, 0, 0, 0}}), result_),
                       StatusCode::kInvalidArgument, "world_from_sensor.rotation_wxyz is"));
  }
  EXPECT_TRUE(failed(stage_.run(frame_of({}, 5, pose_at(NAN, 0)), result_),
                     StatusCode::kInvalidArgument, "world_from_sensor.translation is"));
  EXPECT_TRUE(failed(stage_.run(frame_of(Cloud(2), 11, Pose()), result_),
                     StatusCode::kCapacityExceeded, "2 points"));
  EXPECT_EQ(result_.points.count, 0);
  stage_.undo_last_run();
  EXPECT_THAT(step(2, 5), ElementsAre(2));
  stage_.undo_last_run();
  ASSERT_OK(stage_.reserve(5000));
  EXPECT_THAT(step(3, 11), ElementsAre(3, 1));
}

TEST_F(Preprocess, WarmFramesAllocateNothing) {
  make(with_sweeps(3));
  const Cloud scan(2000, {5, 0, 0, 1, 0});
  ASSERT_OK(stage_.reserve(2000));
  const test::AllocationCounter allocations;
  for (int tick = 0; tick < 8; ++tick) ASSERT_OK(stage_.run(frame_of(scan, tick, Pose()), result_));
  EXPECT_EQ(allocations.calls(), 0);
  EXPECT_EQ(result_.points.count, 8000);
}

TEST_F(Preprocess, NamesABadOption) {
  const auto refuses = [](void (*spoil)(PreprocessOptions&), const std::string& part) {
    PreprocessOptions options = with_sweeps(1);
    spoil(options);
    EXPECT_TRUE(failed(Preprocessor::create(options), StatusCode::kInvalidArgument, part));
  };
  refuses([](auto& o) { o.model_from_sensor.rotation_wxyz = {}; }, "rotation_wxyz is [0, 0, 0, 0]");
  refuses([](auto& o) { o.intensity_scale = 0; }, "intensity_scale is 0");
  refuses([](auto& o) { o.ego_box = EgoBox{{-1, 1, -1, 1, -1, 1}}; }, "ego_box.range is");
  refuses([](auto& o) { o.past_sweeps = 65; }, "past_sweeps is 65");
  refuses([](auto& o) { o.max_sweep_age = NAN; }, "max_sweep_age is nan");
  refuses([](auto& o) { o.time_lag = TimeLag::kInput; }, "time_lag is 'input'");
}

}  // namespace
}  // namespace sightline
