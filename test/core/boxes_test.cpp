#include "sightline/boxes.hpp"

#include <array>
#include <utility>

#include "sightline/detections.hpp"
#include "test/support/allocations.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

using Fields = std::array<float, kBoxFields>;

Fields fields_of(const Box& box) { return {box.x, box.y, box.z, box.dx, box.dy, box.dz, box.yaw}; }

Box numbered(int index) {
  const auto base = static_cast<float>(10 * index);
  return {base, base + 1, base + 2, base + 3, base + 4, base + 5, base + 6};
}

float element(const BoxesView& view, int field, int box) {
  return static_cast<const float*>(view.data)[field * view.field_stride + box * view.box_stride];
}

TEST(Boxes, KeepTheirValuesAsTheyGrow) {
  Boxes boxes;
  for (int index = 0; index < 100; ++index) boxes.push_back(numbered(index));
  ASSERT_EQ(boxes.view().count, 100);
  for (int index = 0; index < 100; ++index) {
    ASSERT_EQ(fields_of(boxes[index]), fields_of(numbered(index)));
    ASSERT_EQ(boxes.field(BoxField::kDy)[index], numbered(index).dy);
    ASSERT_EQ(element(boxes.view(), 6, index), numbered(index).yaw);
  }
}

TEST(Boxes, ReuseTheirMemoryAndZeroWhatComesBack) {
  Boxes boxes{numbered(1), numbered(2)};
  const AllocationCounter allocations;
  boxes.resize(1);
  boxes.resize(2);
  EXPECT_EQ(allocations.calls(), 0);
  EXPECT_EQ(fields_of(boxes[0]), fields_of(numbered(1)));
  EXPECT_EQ(fields_of(boxes[1]), Fields{});
}

TEST(Boxes, CopiesAreSeparateAndAMoveLeavesAnEmptyList) {
  Boxes first{numbered(1)};
  Boxes copy = first;
  copy.set(0, numbered(2));
  Boxes moved = std::move(first);
  EXPECT_EQ(moved[0].x, 10);
  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move): that state is the subject
  EXPECT_TRUE(first.empty());
  moved = std::move(copy);
  EXPECT_TRUE(copy.empty());
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_EQ(moved[0].x, 20);
}

TEST(Boxes, SurviveAnImpossibleSize) {
  Boxes boxes{numbered(1)};
  EXPECT_THROW(boxes.reserve(INT64_MAX), std::bad_alloc);
  EXPECT_EQ(fields_of(boxes[0]), fields_of(numbered(1)));
}

TEST(BoxesView, StatesItsLayoutAlsoForSevenBoxes) {
  std::array<float, 63> values{};
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = static_cast<float>(index);
  }
  EXPECT_EQ(element(BoxesView::from_fields(values.data(), 7), 1, 2), 9);
  EXPECT_EQ(element(BoxesView::from_rows(values.data(), 7), 1, 2), 15);
  EXPECT_EQ(element(BoxesView::from_rows(values.data(), 7, 9), 1, 2), 19);
  EXPECT_EQ(element(value_of(BoxesView::from_tensor({values.data(), {7, 3}, {1, 8}})), 1, 2), 17);
  EXPECT_TRUE(failed(BoxesView::from_tensor({values.data(), {3, 7}}), StatusCode::kInvalidArgument,
                     "shape is [3, 7]"));
}

TEST(Candidates, ViewHasEachListsOwnLengthAndOptionalLabels) {
  Candidates candidates;
  candidates.push_back(numbered(1), 0.5F, 3);
  candidates.scores.push_back(0.25F);
  EXPECT_EQ(candidates.view().boxes.count, 1);
  EXPECT_EQ(candidates.view().scores.shape, Dims{2});
  EXPECT_EQ(candidates.view().labels.data, candidates.labels.data());
  candidates.labels.clear();
  EXPECT_FALSE(candidates.view().has_labels());
}

TEST(Detections, ClearKeepsOnlyMemoryAndTheNamesOfExtras) {
  Detections detections;
  detections.extras.push_back({"vx", {}});
  detections.reserve(1);
  const AllocationCounter allocations;
  detections.boxes.push_back(numbered(1));
  detections.extras[0].values.push_back(2);
  detections.stage_times.push_back({"nms", 1});
  detections.dropped.suppressed = 4;
  detections.clear();
  EXPECT_EQ(allocations.calls(), 0);
  EXPECT_EQ(detections.size(), 0);
  EXPECT_EQ(detections.dropped.suppressed, 0);
  EXPECT_TRUE(detections.stage_times.empty());
  ASSERT_EQ(detections.find_extra("vx"), detections.extras.data());
  EXPECT_TRUE(detections.extras[0].values.empty());
  EXPECT_EQ(detections.find_extra("vy"), nullptr);
}

}  // namespace
}  // namespace sightline::test
