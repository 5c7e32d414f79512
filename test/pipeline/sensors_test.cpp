// What only C++ shows of several sensors and moving points. test_sensors.py has the values.
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "sightline/pipeline.hpp"
#include "test/support/allocations.hpp"
#include "test/support/instruction_sets.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

class Sensors : public testing::Test {
 protected:
  static constexpr std::int64_t kCount = 601;
  /// As Velodyne packs them, so most are not aligned, and the last ends with its time.
  static constexpr std::int64_t kStep = 22;

  Sensors() {
    for (int point = 0; point < kCount; ++point) {
      const float turn = static_cast<float>(point) / kCount;
      const float range = point % 50 == 7 ? 0 : 1 + static_cast<float>(point % 40);
      const float values[] = {range * std::cos(6 * turn), range * std::sin(6 * turn),
                              range == 0 ? 0 : -1.0F, turn, -turn / 10};
      std::memcpy(&records[point * kStep], values, 16);
      std::memcpy(&records[point * kStep + 18], &values[4], 4);
    }
    const PointsView points =
        PointsView::from_records(records.data(), kCount, kStep, {{0}, {4}, {8}, {12}});
    const PointTimes times = PointTimes::from_field(points, "time", {18});
    frame.scans = {{"rear", points, times, 980'000'000}, {"top", points, times, 1'000'000'000}};
    frame.twist = Twist{{20, 1, 0.1}, {0.1, 0.02, 0.5}};
  }

  static Pipeline make(const std::string& name, std::vector<std::string> overrides = {}) {
    overrides.emplace_back(
        "sensors={top: {}, rear: {model_from_sensor: {translation: [-1, 0, 0], rpy: [0, 0, 3]}, "
        "ego_box: {range: [-3, -3, -3, 3, 3, 3], frame: model}}}");
    return value_of(Pipeline::create(
        value_of(load_config(SIGHTLINE_SOURCE_DIR "/configs/" + name + ".yaml", overrides))));
  }

  std::vector<char> records = std::vector<char>(kCount * kStep);
  RigFrame frame;
};

TEST_F(Sensors, EveryInstructionSetGivesTheSameBits) {
  Pipeline pipeline = make("geometric", {"preprocess.ego_box.range=[-2, -2, -2, 2, 2, 2]"});
  std::vector<char> first;
  for_each_instruction_set([&] {
    ASSERT_OK(pipeline.prepare_clouds(frame));
    const PointsView& points = pipeline.prepared().points;
    const auto* const bytes = static_cast<const char*>(points.data);
    const std::vector<char> found(bytes, bytes + points.count * points.step);
    if (first.empty()) first = found;
    EXPECT_TRUE(found == first) << cpu_instruction_set();
    EXPECT_GT(points.count, kCount);
    EXPECT_EQ(pipeline.prepared().dropped.no_return_points, 24);
  });
}

TEST_F(Sensors, TheCapacityHoldsAllScansAndAFrameWithinItAllocatesNothing) {
  for (const char* const sweeps : {"preprocess.past_sweeps=0", "preprocess.past_sweeps=1"}) {
    Pipeline pipeline = make("geometric", {sweeps, "bev.range=[-8, -8, -5, 8, 8, 5]"});
    ASSERT_OK(pipeline.reserve({2 * kCount, 0, Growth::kFixed}));
    Detections found = value_of(pipeline.make_detections());
    frame.world_from_sensor.emplace();
    const AllocationCounter counter;
    const Status status = pipeline.run_clouds(frame, found);
    EXPECT_EQ(counter.calls(), 0);
    ASSERT_OK(status);
    EXPECT_EQ(found.frame.stamp_ns, 1'000'000'000);

    ASSERT_OK(pipeline.reserve({2 * kCount - 1, 0, Growth::kFixed}));
    EXPECT_TRUE(failed(pipeline.run_clouds(frame, found), StatusCode::kCapacityExceeded, "1202"));
  }
}

TEST_F(Sensors, ViewsAndNamesAreChecked) {
  Pipeline pipeline = make("pillars_kitti_input");
  EXPECT_TRUE(failed(pipeline.prepare(frame.scans[0].points), kInvalid, "run_clouds"));
  frame.scans[0].times.step = 2;
  EXPECT_TRUE(failed(pipeline.prepare_clouds(frame), kInvalid, "'rear': the points' times are 2"));
  frame.scans[0].points.step = 8;
  EXPECT_TRUE(failed(pipeline.prepare_clouds(frame), kInvalid, "'rear': point field 2"));
  frame.scans[0] = frame.scans[1];
  EXPECT_TRUE(failed(pipeline.prepare_clouds(frame), kInvalid, "'top': the frame has two"));

  PipelineConfig config = pipeline.config();
  config.sensors[1].ego_box = EgoBox{{0, 0, 0, 1, 1, 1}, CoordinateFrame::kSensor, true};
  EXPECT_EQ(validate(config).key(), "sensors.rear.ego_box.past_sweeps_only");
  config.sensors[1] = config.sensors[0];
  EXPECT_EQ(validate(config).key(), "sensors");
}

}  // namespace
}  // namespace sightline::test
