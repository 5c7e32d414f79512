#include <cstring>

#include "sightline/iou.hpp"
#include "sightline/mask.hpp"
#include "test/kernels/cuda/cuda_pair_test.hpp"
#include "test/nms/hard_pairs.hpp"
#include "test/support/call_on_device.hpp"

namespace sightline::test {
namespace {

class CudaMask : public CudaPairTest {
 protected:
  /// Written in bands of `band_rows`, over junk.
  static std::vector<std::int16_t> mask_of(const Context& context, const SuppressionRule& rule,
                                           const BoxesView& boxes, const ConstTensorView& labels,
                                           std::int64_t band_rows) {
    const Tiling tiling = value_of(make_tiling(boxes.count, boxes.type, context));
    MaskKernel kernel = value_of(MaskKernel::create(rule, context));
    EXPECT_OK(kernel.bind(tiling, boxes, labels));
    std::vector<std::int16_t> mask(boxes.count * tiling.aligned_count, 7);
    for (std::int64_t row = 0; row < boxes.count; row += band_rows) {
      const RowBand band{row, std::min(row + band_rows, boxes.count)};
      EXPECT_OK(call_on_device(
          context, [&](const TensorView& out) { return kernel.run(band, out); },
          TensorView(&mask[row * tiling.aligned_count], {band.size(), tiling.aligned_count})));
    }
    return mask;
  }

  void expect_cpu_mask(const SuppressionRule& rule, const BoxesView& boxes,
                       const ConstTensorView& labels = {}) {
    const auto expected = mask_of({}, rule, boxes, labels, boxes.count);
    EXPECT_EQ(mask_of(cuda, rule, boxes, labels, boxes.count), expected);
    const ConstTensorView device_labels = labels.data ? on_device(labels) : labels;
    EXPECT_EQ(mask_of(cuda, rule, on_device(boxes), device_labels, 67), expected);
    EXPECT_EQ(std::count(expected.begin(), expected.end(), 0) > 0, boxes.count > 1);
  }
};

TEST_F(CudaMask, EqualsTheCpusForEveryMetric) {
  const Candidates scene = flawed_scene(203);
  for (NmsOptions rule : every_metric()) {
    SCOPED_TRACE(to_string(rule.metric));
    expect_cpu_mask(rule, scene.boxes.view());
    rule.class_thresholds = {{0, 0.9}, {2, 0.05}};
    expect_cpu_mask(rule, scene.boxes.view(), scene.view().labels);
  }
}

TEST_F(CudaMask, TakesFloat16AndASingleBox) {
  std::vector<Float16> memory;
  expect_cpu_mask({}, as_reversed_float16(flawed_scene(160).boxes, memory));
  expect_cpu_mask({}, Boxes{{0, 0, 0, 1, 1, 1, 0}}.view());
}

class CudaIou : public CudaPairTest {
 protected:
  /// The output has gaps, which stay as they are, and a matrix is stored by columns.
  template <class T>
  void expect_cpu_bits(const BoxesView& a, const BoxesView& b, bool matrix,
                       const IouOptions& options) {
    const Dims shape = matrix ? Dims{a.count, b.count} : Dims{a.count};
    const Dims strides = matrix ? Dims{2, 2 * a.count} : Dims{2};
    const auto call = matrix ? iou_matrix : iou_pairs;
    std::vector<T> expected(2 * element_count(shape), -1);
    std::vector<T> found = expected;
    ASSERT_OK(call(a, b, {expected.data(), shape, strides}, options, {}));
    ASSERT_OK(call_on_device(
        cuda,
        [&](const TensorView& out) { return call(on_device(a), on_device(b), out, options, cuda); },
        TensorView(found.data(), shape, strides)));
    EXPECT_EQ(std::memcmp(found.data(), expected.data(), found.size() * sizeof(T)), 0)
        << to_string(options.metric) << ", " << to_string(shape);
  }

  void expect_cpu_bits(const BoxesView& a, const BoxesView& b, bool matrix) {
    for (const Metric metric : {Metric::kIouBev, Metric::kIou3d, Metric::kIouAligned}) {
      expect_cpu_bits<double>(a, b, matrix, {metric, false});
      expect_cpu_bits<double>(a, b, matrix, {metric, true});
      expect_cpu_bits<float>(a, b, matrix, {metric, false});
    }
  }
};

TEST_F(CudaIou, HardPairsHaveTheCpusBits) {
  Boxes a;
  Boxes b;
  for (const HardPair& pair : kHardPairs) {
    a.push_back(pair.a);
    b.push_back(pair.b);
  }
  expect_cpu_bits(a.view(), b.view(), false);
  expect_cpu_bits(a.view(), b.view(), true);
}

TEST_F(CudaIou, AMatrixOfFlawedAndFloat16BoxesHasTheCpusBits) {
  const Boxes boxes = flawed_scene(150).boxes;
  std::vector<Float16> memory;
  BoxesView halves = as_reversed_float16(boxes, memory);
  halves.count -= 11;
  expect_cpu_bits(boxes.view(), halves, true);
}

TEST_F(CudaIou, HostOperandsWorkAndAMixIsRefused) {
  const Boxes a{{0, 0, 0, 2, 2, 1, 0}};
  const Boxes b{{1, 0, 0, 2, 2, 1, 0}};
  double value = 0;
  const TensorView out(&value, {1});
  ASSERT_OK(iou_pairs(a.view(), b.view(), out, {}, cuda));
  EXPECT_DOUBLE_EQ(value, 1. / 3);
  EXPECT_TRUE(failed(iou_pairs(on_device(a.view()), b.view(), out, {}, cuda),
                     StatusCode::kInvalidArgument, "on cuda:0 and cpu and the output is on cpu"));
  EXPECT_TRUE(failed(iou_pairs(a.view(), b.view(), on_device(out), {}, cuda),
                     StatusCode::kInvalidArgument, "all in host memory or all on cuda:0"));
  BoxesView elsewhere = a.view();
  elsewhere.device = {DeviceKind::kCuda, 1};
  EXPECT_TRUE(failed(iou_pairs(elsewhere, b.view(), out, {}, cuda), StatusCode::kUnsupported,
                     "on cuda:1, expected host memory or cuda:0"));
}

}  // namespace
}  // namespace sightline::test
