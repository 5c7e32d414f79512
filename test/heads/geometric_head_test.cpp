#include "sightline/geometric_head.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "sightline/io/box_table.hpp"
#include "sightline/io/cloud.hpp"
#include "sightline/io/simulated_scan.hpp"
#include "sightline/pipeline.hpp"
#include "sightline/points_in_boxes.hpp"
#include "test/support/allocations.hpp"
#include "test/support/reference_nms.hpp"
#include "test/support/status_matchers.hpp"
#include "test/support/test_data.hpp"

namespace sightline {
namespace {

using test::failed;
using test::value_of;

PipelineConfig shipped_config() {
  return value_of(load_config(SIGHTLINE_SOURCE_DIR "/configs/geometric.yaml"));
}

PointsView view_of(const std::vector<float>& points) {
  return PointsView::from_floats(points.data(), static_cast<std::int64_t>(points.size() / 4), 4);
}

struct Detector {
  Status run(const PointsView& points) {
    const Status status = stage.run(points, maps);
    return status.ok() ? head.run(points, maps, candidates) : status;
  }
  // Every value of every proposal.
  std::vector<float> values(const PointsView& points) {
    EXPECT_OK(run(points));
    std::vector<float> all;
    for (std::int64_t i = 0; i < candidates.size(); ++i) {
      const Box b = candidates.boxes[i];
      all.insert(all.end(), {b.x, b.y, b.z, b.dx, b.dy, b.dz, b.yaw, candidates.scores[i],
                             static_cast<float>(candidates.labels[i])});
    }
    return all;
  }

  BevStage stage = value_of(BevStage::create({}));
  GeometricHead head = value_of(GeometricHead::create(shipped_config().head.geometric));
  BevMaps maps;
  Candidates candidates;
};

Detections detect(const std::vector<float>& points) {
  Detections detections;
  EXPECT_OK(value_of(Pipeline::create(shipped_config())).run(view_of(points), detections));
  return detections;
}

double best_iou(const Box& box, const Boxes& others) {
  double best = 0;
  for (std::int64_t i = 0; i < others.size(); ++i) {
    best = std::max(best, test::reference_measure({}, box, others[i]));
  }
  return best;
}

// Mirrors in y if `mirror` is -1, then turns about the sensor.
struct Turn {
  float angle;
  float mirror;

  Box operator()(Box b) const {
    return {b.x * std::cos(angle) - mirror * b.y * std::sin(angle),
            b.x * std::sin(angle) + mirror * b.y * std::cos(angle),
            b.z,
            b.dx,
            b.dy,
            b.dz,
            mirror * b.yaw + angle};
  }
  std::vector<float> operator()(std::vector<float> points) const {
    for (std::size_t i = 0; i < points.size(); i += 4) {
      const Box moved = (*this)(Box{points[i], points[i + 1]});
      points[i] = moved.x;
      points[i + 1] = moved.y;
    }
    return points;
  }
};
constexpr Turn kTurns[] = {{0, 1}, {0.7F, 1}, {2.0F, -1}, {4.4F, 1}};

// Points 5 cm apart on the upright strip from (x0, y0) to (x1, y1), which stands on z = -1.7.
void add_side(std::vector<float>& points, float x0, float y0, float x1, float y1, float height) {
  const auto steps = static_cast<int>(std::hypot(x1 - x0, y1 - y0) * 20);
  for (int step = 0; step <= steps; ++step) {
    const float t = static_cast<float>(step) / static_cast<float>(steps);
    for (int level = 0; static_cast<float>(level) < height * 20; ++level) {
      points.insert(points.end(), {x0 + t * (x1 - x0), y0 + t * (y1 - y0),
                                   static_cast<float>(level) / 20 - 1.7F, 0});
    }
  }
}

// Ground ahead on the right, and a tall building behind, so that the tops of lower things are seen.
std::vector<float> yard() {
  std::vector<float> points;
  for (int x = 4; x < 40; ++x)
    add_side(points, static_cast<float>(x), -9, static_cast<float>(x), -1, 0.01F);
  add_side(points, -20, -2, -20, 2, 6);
  return points;
}

TEST(GeometricHead, FindsTheRoadUsersOfAStreetHoweverItIsTurned) {
  std::uint64_t seed = 0;
  for (const Turn& turn : kTurns) {
    const io::SimulatedScan scan = io::simulate_street_scan(seed++);
    const Detections detections = detect(turn(scan.points));
    Boxes truth;
    for (const io::SimulatedObject& object : scan.objects) {
      truth.push_back(turn(object.box));
      if (object.kind != "car" || object.point_count < 100) continue;
      EXPECT_GT(best_iou(turn(object.box), detections.boxes), 0.6)
          << seed << ": x " << object.box.x;
    }
    int real = 0;
    std::vector<int> real_labels;
    for (std::int64_t i = 0; i < detections.size(); ++i) {
      if (best_iou(detections.boxes[i], truth) < 0.25) continue;
      ++real;
      real_labels.push_back(detections.labels[i]);
    }
    EXPECT_GE(real * 10, detections.size() * 8) << seed;
    EXPECT_THAT(real_labels, testing::IsSupersetOf({0, 1, 2, 3})) << seed;
  }
}

TEST(GeometricHead, GrowsAPartlySeenCarAwayFromTheSensor) {
  std::vector<float> points = yard();
  add_side(points, 15, 4.7F, 15, 3, 1.5F);
  add_side(points, 15, 3, 16.2F, 3, 1.5F);
  for (const Turn& turn : kTurns) {
    const Detections detections = detect(turn(points));
    ASSERT_EQ(detections.size(), 1);
    EXPECT_GT(best_iou(turn(Box{17, 3.85F, 0, 4, 1.7F, 1.5F, 0}), detections.boxes), 0.85);
    EXPECT_NEAR(detections.boxes[0].z, -0.94, 0.1);
  }
}

void expect_car_however_turned(const std::vector<float>& points, float x, float y) {
  for (const Turn& turn : kTurns) {
    EXPECT_GT(best_iou(turn(Box{x, y, 0, 4, 1.7F, 1.5F, 0}), detect(turn(points)).boxes), 0.75)
        << turn.angle;
  }
}

// The near end and the near side of a car at (17, 3.85).
std::vector<float> yard_with_car() {
  std::vector<float> points = yard();
  add_side(points, 15, 4.7F, 15, 3, 1.5F);
  add_side(points, 15, 3, 19, 3, 1.5F);
  return points;
}

TEST(GeometricHead, PartsACarFromAFenceOfItsOwnHeight) {
  std::vector<float> points = yard_with_car();
  add_side(points, 12, 4.95F, 23, 4.95F, 1.5F);
  expect_car_however_turned(points, 17, 3.85F);
}

TEST(GeometricHead, FindsACarThatIsParkedByATallWall) {
  std::vector<float> points = yard_with_car();
  add_side(points, 5, 5.1F, 30, 5.1F, 3);
  expect_car_however_turned(points, 17, 3.85F);
}

TEST(GeometricHead, GrowsABonnetAtTheEdgeOfAForwardViewBackOutOfIt) {
  // Ground within 40 degrees of x, and a building ahead.
  std::vector<float> points;
  for (int step = 8; step < 60; ++step) {
    const float x = static_cast<float>(step) / 2;
    add_side(points, x, -0.84F * x, x, 0.84F * x, 0.01F);
  }
  add_side(points, 30, -2, 30, 2, 6);
  add_side(points, 4.2F, 3.5F, 5.4F, 3.5F, 0.9F);
  add_side(points, 5.4F, 3.5F, 5.4F, 4.2F, 0.9F);
  expect_car_however_turned(points, 3.4F, 4.35F);

  // Seen all round, the same shape is too small for a car.
  add_side(points, -20, -30, -20, 30, 0.01F);
  EXPECT_EQ(detect(points).size(), 0);
}

TEST(GeometricHead, LeavesWallsAndPolesAlone) {
  std::vector<float> points = yard();
  add_side(points, 8, 6, 30, 6, 1.5F);
  add_side(points, -8, 9, -4, 9, 5);
  add_side(points, 3, -12, 3.2F, -12, 5);
  EXPECT_EQ(detect(points).size(), 0);
}

TEST(GeometricHead, ProposesOverlappingBoxesBestFirstWithinItsContract) {
  const io::SimulatedScan scan = io::simulate_street_scan();
  Detector detector;
  ASSERT_OK(detector.run(scan.view()));
  const Candidates& proposals = detector.candidates;
  EXPECT_GT(detect(scan.points).dropped.suppressed, 0);
  EXPECT_TRUE(std::is_sorted(proposals.scores.rbegin(), proposals.scores.rend()));
  EXPECT_THAT(proposals.scores, testing::Each(testing::AllOf(testing::Gt(0), testing::Le(1))));
  for (std::int64_t i = 0; i < proposals.size(); ++i)
    EXPECT_LE(std::abs(proposals.boxes[i].yaw), 1.5708);
}

TEST(GeometricHead, IgnoresPointsThatAreNotFinite) {
  std::vector<float> points = io::simulate_street_scan().points;
  const std::vector<float> expected = Detector().values(view_of(points));
  for (const float bad :
       {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()}) {
    for (std::ptrdiff_t i = 0; i < 20; ++i)
      points.insert(points.begin() + i * 20'004, {bad, 1, 1, 0, 9, -bad, 1, 0, 9, 1, bad, 0});
  }
  EXPECT_EQ(Detector().values(view_of(points)), expected);
}

TEST(GeometricHead, ReadsUnalignedRecordsOfMixedTypes) {
  const io::SimulatedScan scan = io::simulate_street_scan();
  constexpr std::int64_t kStep = 19;
  std::vector<char> records(scan.view().count * kStep);
  for (std::int64_t i = 0; i < scan.view().count; ++i) {
    const double z = scan.points[4 * i + 2];
    std::memcpy(&records[i * kStep + 1], &z, 8);
    std::memcpy(&records[i * kStep + 11], &scan.points[4 * i], 8);
  }
  const PointsView view = PointsView::from_records(records.data(), scan.view().count, kStep,
                                                   {{11}, {15}, {1, DataType::kFloat64}});
  EXPECT_EQ(Detector().values(view), Detector().values(scan.view()));
}

TEST(GeometricHead, AFrameDoesNotDependOnTheOnesBefore) {
  const io::SimulatedScan small = io::simulate_street_scan(2);
  PointsView part = small.view();
  part.count /= 3;
  Detector reused;
  EXPECT_FALSE(reused.values(io::simulate_street_scan(1).view()).empty());
  EXPECT_EQ(reused.values(part), Detector().values(part));
  EXPECT_TRUE(reused.values(PointsView()).empty());
}

TEST(GeometricHead, AllocatesNothingWithinAFixedCapacityAndRefusesMore) {
  const io::SimulatedScan scan = io::simulate_street_scan();
  PointsView points = scan.view();
  Detector detector;
  ASSERT_OK(detector.head.reserve(points.count - 1, Growth::kFixed));
  EXPECT_TRUE(failed(detector.run(points), StatusCode::kCapacityExceeded, "head: there are"));
  --points.count;
  detector.candidates.reserve(detector.head.max_candidates(points.count));
  const test::AllocationCounter allocations;
  EXPECT_OK(detector.run(points));
  EXPECT_EQ(allocations.calls(), 0);
  EXPECT_GT(detector.candidates.size(), 0);
}

TEST(GeometricHead, TakesManySensorsWithoutAllocatingAndRefusesPartsThatDoNotFit) {
  const io::SimulatedScan scan = io::simulate_street_scan();
  const PointsView view = scan.view();
  Detector detector;
  ASSERT_OK(detector.run(view));
  const auto run = [&](const std::vector<ScanPart>& parts) {
    return detector.head.run(view, parts, detector.maps, detector.candidates);
  };
  std::vector<ScanPart> parts{{0, {1e30, 0, 0}}, {0, {0, 0, -50}}, {0, {200, -200, 1}}};
  for (int sensor = 0; sensor < 12; ++sensor) parts.push_back({10, {0.1 * sensor}});
  parts.push_back({view.count - 130});
  detector.candidates.reserve(detector.head.max_candidates(view.count));
  const test::AllocationCounter allocations;
  EXPECT_OK(run(parts));
  EXPECT_EQ(allocations.calls(), 0);
  EXPECT_GT(detector.candidates.size(), 0);

  const auto refuses = [&](const std::vector<ScanPart>& bad, const char* text) {
    EXPECT_TRUE(failed(run(bad), StatusCode::kInvalidArgument, text));
  };
  refuses({{view.count}, {1}}, "part 1 has 1 points, expected 0 to the 0");
  refuses({{-1}}, "part 0 has -1 points");
  refuses({{1, {std::nan("")}}}, "the sensor of part 0 is at [nan, 0, 0]");
}

TEST(GeometricHead, RefusesMapsOfAnotherCloud) {
  Detector detector;
  const std::vector<float> points = yard();
  const auto run = [&] {
    return detector.head.run(view_of(points), detector.maps, detector.candidates);
  };
  EXPECT_TRUE(failed(run(), StatusCode::kNullPointer, "maps are unset"));
  ASSERT_OK(detector.run(PointsView()));
  EXPECT_TRUE(failed(run(), StatusCode::kInvalidArgument, "expected the 0 that the maps"));
}

TEST(GeometricHead, NamesTheKeyThatBreaksARule) {
  for (const auto& [setting, part] : {std::pair{"head.priors=[]", "priors is a list of 0"},
                                      {"head.priors.1.size=[1,0,1]", "size is [1, 0, 1]"},
                                      {"head.priors.0.spread=0", "spread is 0"},
                                      {"head.priors.0.weight=2", "weight is 2"},
                                      {"head.priors.0.class=boat", "boat"},
                                      {"head.cluster_gaps=[1,0.5]", "cluster_gaps.1 is 0.5"},
                                      {"head.min_points=2", "min_points is 2"},
                                      {"bev.cell_size=0.3", "whole number of cells"}}) {
    EXPECT_TRUE(failed(load_config(SIGHTLINE_SOURCE_DIR "/configs/geometric.yaml", {setting}),
                       StatusCode::kInvalidArgument, part));
  }
}

std::int64_t points_inside(const Box& box, const std::vector<float>& points) {
  const std::vector<std::int32_t> first =
      value_of(points_in_boxes(view_of(points), Boxes{box}.view()));
  return std::count(first.begin(), first.end(), 0);
}

TEST(GeometricHead, FindsMostKittiCarsWithFewBoxes) {
  SKIP_WITHOUT_TEST_DATA();
  const std::filesystem::path kitti = test::test_data_folder() / "data/kitti";
  for (const Turn& turn : kTurns) {
    std::int64_t cars = 0, found = 0, boxes = 0, frames = 0;
    for (const auto& file : std::filesystem::directory_iterator(kitti / "velodyne_reduced")) {
      const std::vector<float> points = value_of(io::read_cloud(file.path())).values;
      const auto labels = kitti / "boxes_lidar" / file.path().filename().replace_extension("csv");
      const io::BoxTable truth = value_of(io::read_box_table(labels, {false}));
      const Detections detections = detect(turn(points));
      boxes += detections.size();
      ++frames;
      for (std::int64_t i = 0; i < truth.size(); ++i) {
        const Box box = truth.candidates.boxes[i];
        if (truth.class_names[truth.candidates.labels[i]] != "Car" ||
            points_inside(box, points) < 50)
          continue;
        ++cars;
        found += static_cast<int>(best_iou(turn(box), detections.boxes) >= 0.5);
      }
    }
    ASSERT_GT(cars, 0);
    EXPECT_GE(found * 10, cars * 8) << turn.angle;
    EXPECT_LE(boxes, 6 * frames) << turn.angle;
  }
}

}  // namespace
}  // namespace sightline
