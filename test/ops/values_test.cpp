// Results worked out by hand, at the edges of each operator's rule.
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "sightline/ops.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

using testing::ElementsAre;

template <class To, class From>
To max_as(const From value) {
  To output{};
  EXPECT_OK(ops::max({&value, {}}, {&output, {1, 1}}));
  return output;
}

/// The source of each output column.
std::vector<float> upsampled_indices(std::int64_t from, std::int64_t to,
                                     std::optional<double> scale = {}) {
  std::vector<float> input(from);
  std::vector<float> output(to);
  std::iota(input.begin(), input.end(), 0.0F);
  ops::UpsampleOptions options;
  if (scale) options.scales = {1, 1, *scale};
  EXPECT_OK(ops::upsample_nearest3d({input.data(), {1, 1, 1, 1, from}},
                                    {output.data(), {1, 1, 1, 1, to}}, options));
  return output;
}

TEST(OperatorValues, FloorRoundsNegativeValuesDown) {
  float values[] = {-0.3125F, -1e-45F, -2, 0.999F, 8388607.5F, -8388607.5F, -0.0F};
  ASSERT_OK(ops::floor({values, {7}}, {values, {7}}));
  EXPECT_THAT(values, ElementsAre(-1, -1, -2, 0, 8388607, -8388608, 0));
  EXPECT_TRUE(std::signbit(values[6]));
}

TEST(OperatorValues, MaxPrefersPositiveZero) {
  const float zeros[] = {-0.0F, 0.0F, -0.0F, -1};
  float largest = 1;
  ASSERT_OK(ops::max({zeros, {4}}, {&largest, {}}));
  EXPECT_TRUE(largest == 0 && !std::signbit(largest));
  ASSERT_OK(ops::max({zeros + 2, {2}}, {&largest, {}}));
  EXPECT_TRUE(largest == 0 && std::signbit(largest));
}

TEST(OperatorValues, MaxSaturatesIntoIntegers) {
  EXPECT_EQ(max_as<std::int8_t>(-2.9F), -2);
  EXPECT_EQ(max_as<std::int8_t>(126.9F), 126);
  EXPECT_EQ(max_as<std::int8_t>(300), 127);
  EXPECT_EQ(max_as<std::int8_t>(-300), -128);
  EXPECT_EQ(max_as<std::uint8_t>(-0.5), 0);
  EXPECT_EQ(max_as<std::uint64_t>(-1), 0U);
  EXPECT_EQ(max_as<std::int32_t>(NAN), 0);
  EXPECT_EQ(max_as<std::int32_t>(0x1p31F), INT32_MAX);
  EXPECT_EQ(max_as<std::int64_t>(0x1p63), INT64_MAX);
  EXPECT_EQ(max_as<std::int64_t>(-INFINITY), INT64_MIN);
  EXPECT_EQ(max_as<std::int64_t>(UINT64_MAX), INT64_MAX);
  EXPECT_EQ(max_as<std::uint64_t>(0x1p63), std::uint64_t{1} << 63U);
  EXPECT_EQ(max_as<std::uint64_t>(INFINITY), UINT64_MAX);
  EXPECT_EQ(max_as<std::uint64_t>(INT64_MAX - 1), UINT64_MAX / 2 - 1);
}

TEST(OperatorValues, MaxIsTrueUnlessZero) {
  EXPECT_TRUE(max_as<bool>(256));
  EXPECT_TRUE(max_as<bool>(-1e-300));
  EXPECT_TRUE(max_as<bool>(NAN));
  EXPECT_FALSE(max_as<bool>(-0.0F));
  EXPECT_EQ(max_as<float>(true), 1);
}

TEST(OperatorValues, MaxRoundsOnceIntoFloats) {
  // Each lies just off a tie, and would land on it if first rounded to a wider float.
  EXPECT_EQ(to_float(max_as<Float16>(1 + 0x1p-11 + 0x1p-40)), 1 + 0x1p-10F);
  EXPECT_EQ(to_float(max_as<Float16>(1 + 0x3p-11 - 0x1p-40)), 1 + 0x1p-10F);
  constexpr std::int64_t kLarge = std::int64_t{1} << 62;
  EXPECT_EQ(to_float(max_as<BFloat16>(-(kLarge + (kLarge >> 8) + 1))), -(0x1p62F + 0x1p55F));
  EXPECT_EQ(max_as<float>(kLarge + (kLarge >> 24) + 1), 0x1p62F + 0x1p39F);

  EXPECT_EQ(to_float(max_as<Float16>(1 + 0x1p-11)), 1);
  EXPECT_EQ(to_float(max_as<BFloat16>(INT64_MIN)), -0x1p63F);
  EXPECT_EQ(to_float(max_as<Float16>(70'000)), INFINITY);
  EXPECT_EQ(to_float(max_as<BFloat16>(1e300)), INFINITY);
}

TEST(OperatorValues, MaxOfARepeatedElementReadsItOnce) {
  const float value = 3;
  float largest = 0;
  ASSERT_OK(ops::max({&value, {std::int64_t{1} << 50}, {0}}, {&largest, {}}));
  EXPECT_EQ(largest, 3);
}

TEST(OperatorValues, SelectBroadcastsAllThreeInputs) {
  const bool condition[] = {true, false, true};
  const int a[] = {1, 2};
  const int b = -1;
  int output[6] = {};
  ASSERT_OK(ops::select({condition, {3}}, {a, {2, 1}}, {&b, {}}, {output, {2, 3}}));
  EXPECT_THAT(output, ElementsAre(1, -1, 1, 2, -1, 2));
}

TEST(OperatorValues, UpsampleFindsSourcesInFloat32) {
  EXPECT_THAT(upsampled_indices(3, 7), ElementsAre(0, 0, 0, 1, 1, 2, 2));
  EXPECT_THAT(upsampled_indices(7, 3), ElementsAre(0, 2, 4));
  // 41 * 2 / 82 is exactly 1, but the float32 ratio is a little too small.
  EXPECT_EQ(upsampled_indices(2, 82)[41], 0);
}

TEST(OperatorValues, UpsampleScalesNeedNotAgreeWithTheSize) {
  EXPECT_THAT(upsampled_indices(4, 4, 2), ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(upsampled_indices(3, 5, 1), ElementsAre(0, 1, 2, 2, 2));
  EXPECT_THAT(upsampled_indices(3, 3, 1e300), ElementsAre(0, 0, 0));
  EXPECT_THAT(upsampled_indices(3, 3, 1e-300), ElementsAre(0, 2, 2));
}

}  // namespace
}  // namespace sightline::test
