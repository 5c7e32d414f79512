// What needs C++, each instruction set or the sanitizers. test_points_in_boxes.py has the rules.
#include "sightline/points_in_boxes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <utility>
#include <vector>

#include "test/support/allocations.hpp"
#include "test/support/instruction_sets.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline {
namespace {

using HeldPairs = std::vector<std::pair<std::int32_t, std::int32_t>>;

struct BoxedCloud {
  PointsView point_view() const {
    constexpr DataType kWide = DataType::kFloat64;
    return PointsView::from_records(points.data(), static_cast<std::int64_t>(points.size()), 24,
                                    {{0, kWide}, {8, kWide}, {16, kWide}});
  }
  BoxesView box_view() const {
    return BoxesView::from_rows(boxes[0].data(), static_cast<std::int64_t>(boxes.size()));
  }

  HeldPairs by_plain_loop() const {
    HeldPairs pairs;
    for (std::size_t box = 0; box < boxes.size(); ++box) {
      const auto [x, y, z, dx, dy, dz, yaw] = boxes[box];
      const double cos = std::cos(yaw), sin = std::sin(yaw);
      for (std::size_t point = 0; point < points.size(); ++point) {
        const double east = points[point][0] - x, north = points[point][1] - y;
        if (2 * std::abs(east * cos + north * sin) <= dx &&
            2 * std::abs(north * cos - east * sin) <= dy &&
            2 * std::abs(points[point][2] - z) <= dz) {
          pairs.emplace_back(point, box);
        }
      }
    }
    std::sort(pairs.begin(), pairs.end());
    return pairs;
  }

  std::vector<std::array<double, 3>> points;
  std::vector<std::array<double, 7>> boxes;
};

/// Sizes and places span so many powers of ten around 1. Points lie near the boxes' corners.
BoxedCloud boxed_cloud(int count, double size_powers, double place_powers) {
  std::mt19937 random(count);
  const auto within = [&](double limit) {
    return std::uniform_real_distribution<double>(-limit, limit)(random);
  };
  BoxedCloud scene;
  for (int box = 0; box < count; ++box) {
    const double size = std::pow(10, within(size_powers / 2));
    const double far = 10 * std::pow(10, within(place_powers / 2));
    const double x = within(far), y = within(far), yaw = within(10);
    const double length = size * (2 + within(1)), width = size * (1 + within(1));
    scene.boxes.push_back({x, y, 0, length, width, 2, yaw});
    for (int corner = 0; corner < 4; ++corner) {
      const double along = length * ((corner & 1) != 0 ? 0.5 : -0.5) * (1 + within(0.001));
      const double across = width * ((corner & 2) != 0 ? 0.5 : -0.5) * (1 + within(0.001));
      scene.points.push_back({x + along * std::cos(yaw) - across * std::sin(yaw),
                              y + along * std::sin(yaw) + across * std::cos(yaw), within(1.1)});
    }
  }
  for (const double odd : {std::numeric_limits<double>::quiet_NaN(), HUGE_VAL, -HUGE_VAL, 1e300}) {
    scene.points.insert(scene.points.end(), {{odd, 0, 0}, {0, odd, 0}, {0, 0, odd}, {odd, odd, 0}});
  }
  return scene;
}

TEST(PointsInBoxes, EqualsAPlainLoopOnEachInstructionSetWithoutAllocating) {
  for (const BoxedCloud& scene :
       {boxed_cloud(3, 0, 0), boxed_cloud(200, 1, 0), boxed_cloud(201, 8, 4),
        boxed_cloud(202, 1, 14), boxed_cloud(300, 74, 74)}) {
    const HeldPairs expected = scene.by_plain_loop();
    ASSERT_FALSE(expected.empty());
    std::vector<std::int32_t> expected_first(scene.points.size(), -1);
    for (auto pair = expected.rbegin(); pair != expected.rend(); ++pair)
      expected_first[pair->first] = pair->second;

    test::for_each_instruction_set([&] {
      SCOPED_TRACE(testing::Message() << cpu_instruction_set() << ", " << scene.boxes.size());
      BoxIndex index;
      ASSERT_OK(index.reserve(scene.box_view().count, Growth::kFixed));
      std::vector<std::int32_t> first(scene.points.size());
      std::vector<PointBoxPair> pairs(expected.size());
      const test::AllocationCounter allocations;
      ASSERT_OK(index.set_boxes(scene.box_view()));
      ASSERT_OK(index.find_first(scene.point_view(), first));
      ASSERT_OK(index.find_all(scene.point_view(), pairs));
      EXPECT_EQ(allocations.calls(), 0);

      EXPECT_EQ(first, expected_first);
      HeldPairs found;
      for (const PointBoxPair& pair : pairs) found.emplace_back(pair.point, pair.box);
      EXPECT_EQ(found, expected);
    });
  }
}

TEST(PointsInBoxes, BoxesCountFromTheirOrigin) {
  const Boxes boxes{{9, 0, 0, 1, 1, 1, 0}, {1, 2, 3, 4, 2, 2, 0}};
  const BoxedCloud cloud{{{500'003, 5'000'003, 104}, {500'003.001, 5'000'003, 104}, {1, 2, 3}}, {}};
  EXPECT_THAT(test::value_of(points_in_boxes(cloud.point_view(), boxes.view(),
                                             {{0, 0, 0}, {500'000, 5'000'000, 100}})),
              testing::ElementsAre(1, -1, -1));
}

TEST(PointsInBoxes, AFailureLeavesNoBoxesAndNoResult) {
  const Boxes one{{0, 0, 0, 1, 1, 1, 0}};
  const Boxes two{one[0], one[0]};
  const float centre[] = {0, 0, 0};
  const PointsView point = PointsView::from_floats(centre, 1, 3);
  BoxIndex index;
  std::vector<std::int32_t> first;
  const auto first_box = [&] { return index.find_first(point, first).ok() ? first.at(0) : -2; };
  EXPECT_EQ(first_box(), -1);
  ASSERT_OK(index.reserve(1, Growth::kFixed));
  ASSERT_OK(index.set_boxes(one.view()));
  EXPECT_EQ(first_box(), 0);
  EXPECT_TRUE(test::failed(index.set_boxes(two.view()), StatusCode::kCapacityExceeded, "2 boxes"));
  EXPECT_EQ(first_box(), -1);

  EXPECT_TRUE(test::failed(index.set_boxes(one.view(), {{0, 0, 0}, {0, HUGE_VAL, 0}}),
                           test::kInvalid, "origin is [0, inf, 0]"));
  EXPECT_TRUE(test::failed(index.set_boxes(BoxesView::from_rows<double>(nullptr, 1)),
                           StatusCode::kNullPointer, "1 boxes"));
  EXPECT_TRUE(test::failed(index.find_first(PointsView::from_floats(centre, 1, 2), first),
                           test::kInvalid, "points have 2 fields"));
  EXPECT_TRUE(first.empty());
}

}  // namespace
}  // namespace sightline
