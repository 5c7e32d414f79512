#include "sightline/io/simulated_scan.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <set>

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
    const float cos = std::cos(box.yaw);
    const float sin = std::sin(box.yaw);
    std::int64_t inside = 0;
    for (std::size_t i = 0; i < scan.points.size(); i += 4) {
      const float x = scan.points[i] - box.x;
      const float y = scan.points[i + 1] - box.y;
      inside += static_cast<int>(std::abs(x * cos + y * sin) < box.dx / 2 + kMargin &&
                                 std::abs(y * cos - x * sin) < box.dy / 2 + kMargin &&
                                 std::abs(scan.points[i + 2] - box.z) < box.dz / 2 + kMargin);
    }
    EXPECT_GE(inside, point_count) << kind << " at " << box.x;
    if (point_count > 50) seen_kinds.insert(kind);
  }
  EXPECT_THAT(seen_kinds, testing::ElementsAre("car", "cyclist", "pedestrian", "truck"));
}

}  // namespace
}  // namespace sightline::io
