#include "sightline/iou.hpp"

#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "kernels/common/box_access.hpp"
#include "kernels/common/exact_pair.hpp"
#include "sightline/differentiable_iou.hpp"
#include "test/nms/hard_pairs.hpp"
#include "test/support/allocations.hpp"
#include "test/support/contexts.hpp"
#include "test/support/instruction_sets.hpp"
#include "test/support/nms_checks.hpp"
#include "test/support/reference_nms.hpp"
#include "test/support/scenes.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

/// The test fails unless the matrix, the pairs and the other order all give this value.
double iou_of(const Box& a, const Box& b, const IouOptions& options = {}) {
  double matrix[2][2] = {};
  double pairs[2] = {};
  const Boxes both{a, b};
  EXPECT_OK(iou_matrix(both.view(), both.view(), {matrix[0], {2, 2}}, options));
  EXPECT_OK(iou_pairs(both.view(), Boxes{b, a}.view(), {pairs, {2}}, options));
  for (const double value : {matrix[1][0], pairs[0], pairs[1]}) {
    EXPECT_TRUE(value == matrix[0][1] || (std::isnan(value) && std::isnan(matrix[0][1])));
  }
  return matrix[0][1];
}

TEST(Iou, HardPairsHaveTheirExactValues) {
  for (const HardPair& pair : kHardPairs) {
    for (const auto& [metric, expected] :
         {std::pair(Metric::kIouBev, pair.iou_bev), {Metric::kIou3d, pair.iou_3d}}) {
      const double value = iou_of(pair.a, pair.b, {metric});
      EXPECT_NEAR(value, expected, expected == 0 ? 0 : 1e-10) << pair.name;
      EXPECT_LE(value, 1) << pair.name;
    }
  }
}

TEST(Iou, NmsDecidesHardPairsOnBothSidesOfTheirValue) {
  for (const HardPair& pair : kHardPairs) {
    for (const auto& [metric, value] :
         {std::pair(Metric::kIouBev, pair.iou_bev), {Metric::kIou3d, pair.iou_3d}}) {
      for (const Candidates& two :
           {in_score_order({pair.a, pair.b}), in_score_order({pair.b, pair.a})}) {
        EXPECT_EQ(kept_every_way(two.view(), nms_options(metric, value)).size(), 2) << pair.name;
        if (value == 0) continue;
        EXPECT_EQ(kept_every_way(two.view(), nms_options(metric, value - 2e-9)).size(), 1)
            << pair.name;
      }
    }
  }
}

TEST(Iou, SliversOfAnyThinnessKeepTheirAccuracy) {
  for (const float width : {1e-6F, 1e-12F, 1e-20F, 1e-40F}) {
    const Box sliver{3, 4, 0, 100, width, 1, 0.7F};
    EXPECT_NEAR(iou_of(sliver, sliver), 1, 1e-9);
    EXPECT_NEAR(iou_of(sliver, {3, 4, 0, 50, width, 1, 0.7F}), 0.5, 1e-9);
    EXPECT_NEAR(iou_of(sliver, {5, 1, 0, 90, width, 1, 1.9F}), 0, 1e-7);
  }
}

TEST(Iou, TheLargestAndSmallestBoxesWork) {
  EXPECT_NEAR(iou_of({0, 0, 0, 3e38F, 3e38F, 3e38F, 1}, {0, 0, 0, 3e38F, 3e38F, 1.5e38F, 1},
                     {Metric::kIou3d}),
              0.5, 1e-9);
  EXPECT_NEAR(
      iou_of({0, 0, 0, 0x1p-140F, 0x1p-140F, 1, 0}, {0x1p-141F, 0, 0, 0x1p-140F, 0x1p-140F, 1, 0}),
      1.0 / 3, 1e-9);
}

TEST(Iou, AnInvalidBoxGivesNanOnlyForMetricsThatReadTheField) {
  const Box car{0, 0, 0, 4, 2, 1, 0};
  EXPECT_TRUE(std::isnan(iou_of(car, {99, 0, 0, -4, 2, 1, 0})));
  EXPECT_TRUE(std::isnan(iou_of(car, {0, 0, 0, INFINITY, 2, 1, 0})));
  EXPECT_TRUE(std::isnan(iou_of(car, {0, 0, NAN, 4, 2, 1, 0}, {Metric::kIou3d})));
  EXPECT_EQ(iou_of(car, {0, 0, NAN, 4, 2, 1, 0}), 1);
  EXPECT_EQ(iou_of(car, {0, 0, 0, 4, 2, 1, NAN}, {Metric::kIouAligned}), 1);
}

TEST(Iou, OverlapOnlyGivesAreasAndVolumes) {
  const Box a{0, 0, 0, 4, 2, 2, 0};
  const Box b{1, 0, 1, 4, 2, 1, 0};
  EXPECT_DOUBLE_EQ(iou_of(a, b, {Metric::kIouBev, true}), 6);
  EXPECT_DOUBLE_EQ(iou_of(a, b, {Metric::kIou3d, true}), 3);
}

TEST(Iou, ATransposedMatrixOnThreadsEqualsTheReferenceWithoutAllocating) {
  const Boxes a = detector_scene(520, 30, 30, 1).boxes;
  const Boxes b = detector_scene(777, 30, 30, 1).boxes;
  const Context context = cpu_context(3);
  std::vector<float> values(a.size() * b.size(), -1);
  for (const Metric metric : {Metric::kIouBev, Metric::kIou3d, Metric::kIouAligned}) {
    const TensorView out(values.data(), {a.size(), b.size()}, {1, a.size()});
    const AllocationCounter allocations;
    const Status status = iou_matrix(a.view(), b.view(), out, {metric}, context);
    EXPECT_EQ(allocations.calls(), 0);
    ASSERT_OK(status);
    const SuppressionRule rule = nms_options(metric, 0);
    for (std::int64_t i = 0; i < a.size(); ++i) {
      for (std::int64_t j = 0; j < b.size(); ++j) {
        ASSERT_NEAR(values[i + j * a.size()], reference_measure(rule, a[i], b[j]), 1e-7);
      }
    }
  }
}

/// Boxes that crowd one place, with ties in every field, angles of every size and invalid values.
Boxes awkward_boxes(int count, unsigned seed) {
  constexpr float kOdd[] = {0,        -0.0F,  0.5F,   -0.5F,    1,   2,    1.57079637F,
                            -0x1p25F, 3.3e7F, 1e-40F, INFINITY, NAN, 3e38F};
  std::mt19937 random(seed);
  const auto value = [&](float least, float most) {
    if (random() % 8 == 0) return kOdd[random() % std::size(kOdd)];
    return std::uniform_real_distribution<float>(least, most)(random);
  };
  Boxes boxes;
  while (boxes.size() < count) {
    const float yaw =
        std::ldexp(value(-4, 4), random() % 4 == 0 ? static_cast<int>(random() % 30) : 0);
    const Box box{value(-4, 4), value(-4, 4), value(-1, 1), value(0, 5),
                  value(0, 3),  value(0, 2),  yaw};
    boxes.push_back(box);
    if (random() % 4 == 0) boxes.push_back({box.x, box.y, 0, box.dx, box.dy, 1, value(-4, 4)});
  }
  return boxes;
}

double one_pair(const IouOptions& options, const BoxesView& a, std::int64_t i, const BoxesView& b,
                std::int64_t j) {
  const ReadBox one = read_box(a, options.metric, i);
  const ReadBox other = read_box(b, options.metric, j);
  if (!one.valid || !other.valid) return std::numeric_limits<double>::quiet_NaN();
  return exact::iou_or_overlap(options.metric, options.overlap_only, exact::to_solid(one.box),
                               exact::to_solid(other.box));
}

TEST(Iou, VectorsGiveTheBitsOfTheRoutineForOnePair) {
  constexpr std::int64_t kCount = 139;
  const Boxes boxes = awkward_boxes(kCount + 1, 1);
  BoxesView a = boxes.view();
  a.count = kCount;
  BoxesView b = a;
  b.data = static_cast<const float*>(a.data) + a.box_stride;
  std::vector<double> matrix(kCount * kCount);
  std::vector<double> pairs(kCount);
  const auto bits = bit_cast<std::uint64_t, double>;
  for_each_instruction_set([&] {
    for (const IouOptions options : {IouOptions{Metric::kIouBev},
                                     {Metric::kIou3d},
                                     {Metric::kIouAligned},
                                     {Metric::kIou3d, true}}) {
      ASSERT_OK(iou_matrix(a, b, {matrix.data(), {kCount, kCount}}, options));
      ASSERT_OK(iou_pairs(a, b, {pairs.data(), {kCount}}, options));
      for (std::int64_t i = 0; i < kCount; ++i) {
        ASSERT_EQ(bits(pairs[i]), bits(matrix[i * kCount + i]))
            << cpu_instruction_set() << " " << i;
        for (std::int64_t j = 0; j < kCount; ++j) {
          ASSERT_EQ(bits(matrix[i * kCount + j]), bits(one_pair(options, a, i, b, j)))
              << cpu_instruction_set() << " " << i << " " << j;
        }
      }
    }
  });
}

TEST(Iou, BadRequestsAreNamed) {
  const Boxes one{Box{}};
  float value = 0;
  EXPECT_OK(iou_matrix({}, one.view(), {static_cast<float*>(nullptr), {0, 1}}));
  EXPECT_TRUE(failed(iou_matrix(one.view(), one.view(), {&value, {1, 1}}, {Metric::kCircle}),
                     StatusCode::kInvalidArgument, "metric is circle"));
  EXPECT_TRUE(failed(iou_matrix(one.view(), one.view(), {&value, {1}}),
                     StatusCode::kInvalidArgument, "expected float32 or float64 [1, 1]"));
  EXPECT_TRUE(failed(iou_pairs(one.view(), {}, {&value, {1}}), StatusCode::kInvalidArgument,
                     "1 and 0 boxes"));
}

// test/python/test_iou_gradients.py holds the values and gradients to references.

constexpr IouKind kIouKinds[] = {IouKind::kIou, IouKind::kGiou, IouKind::kDiou, IouKind::kOverlap};

/// As [7, N].
std::vector<double> widened(const Boxes& boxes) {
  std::vector<double> fields;
  for (int row = 0; row < kBoxFields; ++row) {
    const float* const values = boxes.field(static_cast<BoxField>(row));
    fields.insert(fields.end(), values, values + boxes.size());
  }
  return fields;
}

/// The values, then the gradients of a and b for uneven weights.
std::vector<double> values_and_gradients(const BoxesView& a, const BoxesView& b, const Dims& shape,
                                         const IouFormula& formula, const Context& context = {}) {
  const std::int64_t count = element_count(shape);
  std::vector<float> weights(count);
  for (std::int64_t i = 0; i < count; ++i) weights[i] = static_cast<float>(i % 5) - 1;
  std::vector<double> all(count + kBoxFields * (a.count + b.count), -9);
  const TensorView of_a(all.data() + count, {kBoxFields, a.count});
  const TensorView of_b(all.data() + count + kBoxFields * a.count, {kBoxFields, b.count});
  const AllocationCounter allocations;
  const Status forward = iou_forward(a, b, {all.data(), shape}, formula, context);
  const Status backward = iou_backward(a, b, {weights.data(), shape}, of_a, of_b, formula, context);
  EXPECT_EQ(allocations.calls(), 0);
  EXPECT_OK(forward);
  EXPECT_OK(backward);
  return all;
}

bool have_same_bits(const std::vector<double>& a, const std::vector<double>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
}

TEST(IouGradients, HaveTheSameBitsOnEveryInstructionSet) {
  const Boxes one = awkward_boxes(70, 2);
  const Boxes other = awkward_boxes(70, 3);
  const Boxes few = detector_scene(9, 2, 3, 1).boxes;
  std::vector<double> fields = widened(other);
  for (double& field : fields) field *= 1 + 1e-9;
  BoxesView a = one.view();
  BoxesView b = BoxesView::from_fields(fields.data(), other.size());
  a.count = b.count = 70;
  for (const Metric metric : {Metric::kIouBev, Metric::kIou3d, Metric::kIouAligned}) {
    for (const IouKind kind : kIouKinds) {
      const auto of_pairs = [&] { return values_and_gradients(a, b, {70}, {metric, kind}); };
      const auto of_matrix = [&] {
        return values_and_gradients(few.view(), b, {9, 70}, {metric, kind});
      };
      const std::vector<double> pairs = of_pairs();
      const std::vector<double> matrix = of_matrix();
      for_each_instruction_set([&] {
        EXPECT_TRUE(have_same_bits(of_pairs(), pairs)) << cpu_instruction_set();
        EXPECT_TRUE(have_same_bits(of_matrix(), matrix)) << cpu_instruction_set();
      });
    }
  }
}

TEST(IouGradients, HaveTheSameBitsOnThreads) {
  const Boxes a = detector_scene(4200, 300, 90, 1).boxes;
  const Boxes b = detector_scene(65, 30, 90, 1).boxes;
  BoxesView reversed = a.view();
  reversed.data = a.field(BoxField::kX) + a.size() - 1;
  reversed.box_stride = -1;
  const Context context = cpu_context(2);
  const IouFormula giou{Metric::kIou3d, IouKind::kGiou};
  EXPECT_TRUE(have_same_bits(values_and_gradients(a.view(), reversed, {4200}, giou, context),
                             values_and_gradients(a.view(), reversed, {4200}, giou)));
  EXPECT_TRUE(have_same_bits(values_and_gradients(a.view(), b.view(), {4200, 65}, {}, context),
                             values_and_gradients(a.view(), b.view(), {4200, 65}, {})));
}

TEST(IouGradients, HardPairsAreFiniteAndHaveTheirValuesInFloat64) {
  for (const HardPair& pair : kHardPairs) {
    const std::vector<double> a = widened({pair.a});
    const std::vector<double> b = widened({pair.b});
    for (const auto& [metric, iou] :
         {std::pair(Metric::kIouBev, pair.iou_bev), {Metric::kIou3d, pair.iou_3d}}) {
      for (const IouKind kind : kIouKinds) {
        const std::vector<double> all =
            values_and_gradients(BoxesView::from_fields(a.data(), 1),
                                 BoxesView::from_fields(b.data(), 1), {1}, {metric, kind});
        for (const double number : all) EXPECT_TRUE(std::isfinite(number)) << pair.name;
        if (kind == IouKind::kOverlap) continue;
        EXPECT_LE(all[0], iou + 1e-10) << pair.name;
        EXPECT_GE(all[0], iou - (kind == IouKind::kIou ? 1e-10 : 1 + 1e-10)) << pair.name;
      }
    }
  }
}

TEST(IouGradients, EitherGradientMayBeLeftOut) {
  const Boxes a{{0, 0, 0, 4, 2, 2, 0}};
  const Boxes b{{1, 0.5F, 0, 4, 2, 2, 0}};
  const float weight = 2;
  for (const Dims& shape : {Dims{1}, Dims{1, 1}}) {
    float of_a[kBoxFields] = {};
    float of_b[kBoxFields] = {};
    const IouFormula area{Metric::kIouBev, IouKind::kOverlap};
    ASSERT_OK(iou_backward(a.view(), b.view(), {&weight, shape}, {of_a, {7, 1}}, {}, area));
    ASSERT_OK(iou_backward(a.view(), b.view(), {&weight, shape}, {}, {of_b, {7, 1}}, area));
    EXPECT_THAT(of_a, testing::ElementsAre(3, 6, 0, 1.5, 3, 0, testing::FloatEq(2.25)));
    EXPECT_THAT(of_b, testing::ElementsAre(-3, -6, 0, 1.5, 3, 0, testing::FloatEq(2.25)));
  }
}

TEST(IouGradients, BadRequestsAreNamed) {
  const Boxes boxes{Box{}};
  const BoxesView one = boxes.view();
  float values[kBoxFields] = {};
  const int whole[kBoxFields] = {};
  const TensorView value(values, {1});
  constexpr StatusCode kBad = StatusCode::kInvalidArgument;
  EXPECT_TRUE(failed(iou_forward(one, one, value, {Metric::kCircle}), kBad, "metric is circle"));
  EXPECT_TRUE(failed(iou_forward(one, one, value, {Metric::kIouBev, static_cast<IouKind>(4)}), kBad,
                     "kind is 4"));
  EXPECT_TRUE(failed(iou_forward(one, {}, value), kBad, "1 and 0 boxes"));
  EXPECT_TRUE(failed(iou_forward(one, one, {values, {1, 2}}), kBad, "float64 [1, 1]"));
  EXPECT_TRUE(failed(iou_forward(BoxesView::from_rows(whole, 1), one, value),
                     StatusCode::kUnsupported, "boxes are int32, expected float64"));
  EXPECT_TRUE(failed(iou_backward(one, one, {whole, {1}}, {}, {}), kBad, "weights is int32"));
  EXPECT_TRUE(failed(iou_backward(one, one, value, {}, {values, {1, 7}}), kBad,
                     "gradient of b is float32 [1, 7]"));
}

}  // namespace
}  // namespace sightline::test
