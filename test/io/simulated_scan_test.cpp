#include "sightline/io/simulated_scan.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "sightline/points_in_boxes.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::io {
namespace {

TEST(SimulatedScan, DependsOnTheSeedAlone) {
  const SimulatedScan scan = simulate_street_scan(7);
  EXPECT_GT(scan.view().count, 100'000);
  EXPECT_TRUE(simulate_street_scan(7).points == scan.points);
  EXPECT_FALSE(simulate_street_scan(8).points == scan.points);
}

TEST(SimulatedScan, ItsBoxesHoldTheirPoints) {
  const SimulatedScan scan = simulate_street_scan();
  std::set<std::string_view> seen_kinds;
  for (const auto& [box, kind, point_count] : scan.objects) {
    constexpr float kMargin = 0.1F;  // For range noise, and the corners of a foot or a wheel.
    const std::vector<std::int32_t> first = test::value_of(
        points_in_boxes(scan.view(), Boxes{box}.view(), {{kMargin, kMargin, kMargin}}));
    EXPECT_GE(std::count(first.begin(), first.end(), 0), point_count) << kind << " at " << box.x;
    if (point_count > 50) seen_kinds.insert(kind);
  }
  EXPECT_THAT(seen_kinds, testing::ElementsAre("car", "cyclist", "pedestrian", "truck"));
}

}  // namespace
}  // namespace sightline::io
