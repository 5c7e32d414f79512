#include "sightline/points.hpp"

#include <array>
#include <cstring>

#include "core/point_access.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

constexpr std::array<float, 8> kTwoPoints{1, 2, 3, 4, 5, 6, 7, 8};

testing::AssertionResult refused(const PointsView& points, const std::string& part,
                                 StatusCode code = StatusCode::kInvalidArgument) {
  return failed(check_host_points("stage", points), code, "stage: " + part);
}

std::array<float, 2> read_two(const PointsView& points, int field, std::int64_t first = 0) {
  std::array<float, 2> values{};
  read_point_field(points, field, first, 2, values.data());
  return values;
}

TEST(PointsView, ReadsDenseFloats) {
  const PointsView points = PointsView::from_floats(kTwoPoints.data(), 2, 4);
  ASSERT_OK(check_host_points("stage", points));
  EXPECT_THAT(read_two(points, 3), testing::ElementsAre(4, 8));
}

TEST(PointsView, ReadsUnalignedFieldsOfAnyType) {
  constexpr int kStep = 17;
  std::array<char, std::size_t{3} * kStep> bytes{};
  for (std::int64_t point = 0; point < 3; ++point) {
    const auto put = [&](int offset, auto value) {
      std::memcpy(&bytes[point * kStep + offset], &value, sizeof(value));
    };
    put(0, static_cast<std::uint8_t>(200 + point));
    put(1, static_cast<double>(point) + 0.5);
    put(9, to_float16(static_cast<float>(-point)));
    put(15, static_cast<std::int16_t>(-300 * point));
  }
  const PointsView points = PointsView::from_records(bytes.data(), 3, kStep,
                                                     {{1, DataType::kFloat64},
                                                      {9, DataType::kFloat16},
                                                      {15, DataType::kInt16},
                                                      {0, DataType::kUint8}});
  ASSERT_OK(check_host_points("stage", points));
  EXPECT_THAT(read_two(points, 0, 1), testing::ElementsAre(1.5, 2.5));
  EXPECT_THAT(read_two(points, 1, 1), testing::ElementsAre(-1, -2));
  EXPECT_THAT(read_two(points, 2, 1), testing::ElementsAre(-300, -600));
  EXPECT_THAT(read_two(points, 3, 1), testing::ElementsAre(201, 202));
}

TEST(PointsView, AnEmptyCloudNeedsNoData) { EXPECT_OK(check_host_points("stage", PointsView{})); }

TEST(PointsView, RefusesImpossibleCounts) {
  const float* const data = kTwoPoints.data();
  EXPECT_TRUE(refused(PointsView::from_floats(data, -1, 4), "there are -1 points"));
  EXPECT_TRUE(refused(PointsView::from_floats(data, kMaxPoints + 1, 4), "there are 1073741825"));
  EXPECT_TRUE(refused(PointsView::from_floats(data, 1, 2), "points have 2 fields"));
  EXPECT_TRUE(refused(PointsView::from_floats(data, 1, 17), "points have 17 fields"));
}

TEST(PointsView, RefusesFieldsOutsideTheRecord) {
  for (const std::int64_t offset : {std::int64_t{-1}, std::int64_t{13}, INT64_MAX}) {
    EXPECT_TRUE(refused(PointsView::from_records(kTwoPoints.data(), 2, 16, {{0}, {4}, {offset}}),
                        "point field 2 is a float32 at byte " + std::to_string(offset)));
  }
  EXPECT_TRUE(refused(PointsView::from_records(kTwoPoints.data(), 2, INT64_MIN, {{0}, {4}, {8}}),
                      "point field 0"));
}

TEST(PointsView, RefusesDataThatTheHostCannotRead) {
  PointsView points = PointsView::from_floats(nullptr, 2, 4);
  EXPECT_TRUE(refused(points, "the data of 2 points is null", StatusCode::kNullPointer));
  points.data = kTwoPoints.data();
  points.device = {DeviceKind::kCuda, 0};
  EXPECT_TRUE(refused(points, "points are on cuda:0", StatusCode::kUnsupported));
}

}  // namespace
}  // namespace sightline::test
