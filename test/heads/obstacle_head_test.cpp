// What needs C++ or the sanitizers. test/python/test_obstacles.py has the scenes.
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "sightline/io/simulated_scan.hpp"
#include "sightline/pipeline.hpp"
#include "test/support/allocations.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline {
namespace {

Pipeline obstacle_pipeline(const std::vector<std::string>& overrides) {
  return test::value_of(Pipeline::create(
      test::value_of(load_config(SIGHTLINE_SOURCE_DIR "/configs/obstacles.yaml", overrides))));
}

void expect_points_in_their_boxes(const std::vector<float>& points, const Detections& found) {
  ASSERT_EQ(found.point_clusters.size() * 4, points.size());
  std::vector<int> counts(found.size());
  std::vector<std::int64_t> rows(found.size());
  for (int cluster = 0; cluster < found.size(); ++cluster)
    rows[cluster] = found.row_of_cluster(cluster);
  int strays = 0;
  for (std::size_t i = 0; i < found.point_clusters.size(); ++i) {
    if (found.point_clusters[i] < 0) continue;
    const std::int64_t row = rows.at(found.point_clusters[i]);
    ++counts.at(row);
    const Box box = found.boxes[row];
    const float x = points[4 * i] - box.x;
    const float y = points[4 * i + 1] - box.y;
    const bool inside = std::abs(x * std::cos(box.yaw) + y * std::sin(box.yaw)) < box.dx / 2 &&
                        std::abs(y * std::cos(box.yaw) - x * std::sin(box.yaw)) < box.dy / 2 &&
                        std::abs(points[4 * i + 2] - box.z) < box.dz / 2;
    strays += static_cast<int>(!inside || found.point_ground[i] != 0);
  }
  EXPECT_EQ(strays, 0);
  EXPECT_THAT(counts, testing::Each(testing::Gt(0)));
}

TEST(ObstacleHead, AllocatesNothingWithinAFixedCapacityAndRefusesMore) {
  io::SimulatedScan scan = io::simulate_street_scan();
  scan.points[40] = std::numeric_limits<float>::quiet_NaN();
  Pipeline pipeline =
      obstacle_pipeline({"preprocess.intensity_scale=2", "tracker.frame_period=0.1"});
  ASSERT_OK(pipeline.reserve({scan.view().count, 0, Growth::kFixed}));
  Detections found = test::value_of(pipeline.make_detections());
  const test::AllocationCounter allocations;
  ASSERT_OK(pipeline.run(scan.view(), found));
  EXPECT_EQ(allocations.calls(), 0);
  EXPECT_GT(found.size(), 10);
  expect_points_in_their_boxes(scan.points, found);
  EXPECT_EQ(found.row_of_cluster(-1), -1);

  scan.points.resize(scan.points.size() + 4, 1);
  EXPECT_TRUE(
      test::failed(pipeline.run(scan.view(), found), StatusCode::kCapacityExceeded, "there are"));
  EXPECT_TRUE(found.point_clusters.empty());
}

TEST(ObstacleHead, BoxesNoiseUpToTheEdgesOfAnyGrid) {
  std::mt19937 random(1);
  for (const char* const grid :
       {"bev={range: [-9, -7, -3, 9, 7, 12]}", "bev={range: [0, -9, -3, 1, 9, 12], cell_size: 1}",
        "bev={range: [-8, -8, -3, 8, 8, 12], cell_size: 4, ground_cell_size: 4}",
        "bev={range: [-4, -4, -3, 4, 4, 12], cell_size: 0.02, ground_clearance: 0}"}) {
    SCOPED_TRACE(grid);
    Pipeline pipeline = obstacle_pipeline({grid, "input.check_layout=false", "head.max_length=1"});
    Detections found;
    for (const int count : {0, 1, 300, 5000}) {
      std::vector<float> points(std::size_t{4} * count);
      for (float& value : points) value = static_cast<float>(random() % 400) / 20 - 10;
      ASSERT_OK(pipeline.run(PointsView::from_floats(points.data(), count, 4), found));
      expect_points_in_their_boxes(points, found);
    }
    EXPECT_GT(found.size(), 0);
  }
}

}  // namespace
}  // namespace sightline
