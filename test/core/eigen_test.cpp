#include "sightline/eigen.hpp"

#include <array>
#include <cmath>

#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

template <class Matrix>
void expect_same_values(const Matrix& matrix) {
  const BoxesView view = boxes_view(matrix);
  ASSERT_EQ(view.count, matrix.cols());
  const auto* const values = static_cast<const float*>(view.data);
  for (int field = 0; field < kBoxFields; ++field) {
    for (int box = 0; box < view.count; ++box) {
      ASSERT_EQ(values[field * view.field_stride + box * view.box_stride], matrix(field, box));
    }
  }
}

TEST(EigenMaps, BoxesAreColumnsThatCanBeWritten) {
  Boxes boxes{{1, 2, 3, 4, 5, 6, 7}, {8, 9, 10, 11, 12, 13, 14}};
  ASSERT_GT(boxes.capacity(), boxes.size());
  as_eigen(boxes)(2, 1) = -1;
  EXPECT_EQ(boxes[1].z, -1);
  const ConstBoxesMap map = as_eigen(std::as_const(boxes));
  EXPECT_EQ(map.cols(), 2);
  EXPECT_EQ(map(6, 0), 7);
  expect_same_values(map);
}

TEST(EigenMaps, MatricesOfEitherOrderAndTheirBlocksAreViewed) {
  Eigen::Matrix<float, 9, Eigen::Dynamic> table(9, 7);
  for (int index = 0; index < table.size(); ++index) table(index) = static_cast<float>(index);
  const BoxMatrix by_rows = table.topRows<kBoxFields>();
  expect_same_values(table.topRows<kBoxFields>());
  expect_same_values(by_rows);
  expect_same_values(by_rows.middleCols(2, 3));
  expect_same_values(by_rows.col(4));
}

TEST(EigenMaps, PointsAreMappedOnlyIfTheirCoordinatesAreAdjacentFloats) {
  const std::array<float, 10> values{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  const auto map = [&](std::int64_t step, std::initializer_list<PointField> fields) {
    return as_eigen(PointsView::from_records(values.data(), 2, step, fields));
  };
  const ConstPointsMap points = value_of(map(20, {{4}, {8}, {12}}));
  EXPECT_EQ(points.cols(), 2);
  EXPECT_EQ(points(2, 1), 8);
  for (const auto& refused :
       {map(20, {{0}, {4}, {12}}), map(20, {{1}, {5}, {9}}), map(13, {{0}, {4}, {8}}),
        map(20, {{0}, {4}, {8, DataType::kInt32}})}) {
    EXPECT_TRUE(failed(refused, StatusCode::kUnsupported, "adjacent, aligned float32"));
  }
}

TEST(EigenMaps, APoseRotatesThenTranslates) {
  const Pose quarter_turn{{10, 20, 30}, {std::sqrt(0.5), 0, 0, std::sqrt(0.5)}};
  const Eigen::Isometry3d transform = to_eigen(quarter_turn);
  EXPECT_TRUE((transform * Eigen::Vector3d(1, 0, 0)).isApprox(Eigen::Vector3d(10, 21, 30)));
  const Pose back = to_pose(transform);
  EXPECT_EQ(back.translation, quarter_turn.translation);
  EXPECT_THAT(back.rotation_wxyz,
              testing::Pointwise(testing::DoubleNear(1e-12), quarter_turn.rotation_wxyz));
}

}  // namespace
}  // namespace sightline::test
