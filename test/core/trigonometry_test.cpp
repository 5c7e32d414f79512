#include "core/trigonometry.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace sightline {
namespace {

long double error_of(Direction found, long double angle) {
  return std::max(std::fabs(found.cos - std::cos(angle)), std::fabs(found.sin - std::sin(angle)));
}

TEST(UnitVector, IsAccurateAtEveryMagnitudeOfFloat32) {
  constexpr std::uint32_t kInfinity = 0x7F800000;
  for (std::uint32_t below = 1; below <= kInfinity; below += 10007) {
    const auto angle = bit_cast<float>(kInfinity - below);
    ASSERT_LT(error_of(elementary::unit_vector(angle), angle), 2e-16) << angle;
    ASSERT_LT(error_of(elementary::unit_vector(-angle), -angle), 2e-16) << -angle;
  }
}

TEST(UnitVector, IsExactAtZeroAndKeepsSmallPartsNearTheAxes) {
  EXPECT_EQ(elementary::unit_vector(0.0F).cos, 1);
  EXPECT_EQ(elementary::unit_vector(0.0F).sin, 0);
  EXPECT_EQ(elementary::unit_vector(1e-30F).sin, 1e-30F);
  EXPECT_NEAR(elementary::unit_vector(1.57079637F).cos, -4.3711390001862426e-8, 1e-18);
}

TEST(UnitVector, DirectionsOfFloat64AnglesAreGoodWithinAFewTurns) {
  for (int step = -2000; step <= 2000; ++step) {
    ASSERT_LT(error_of(direction_at(step * 0.01), step * 0.01), 1e-14) << step;
  }
}

}  // namespace
}  // namespace sightline
