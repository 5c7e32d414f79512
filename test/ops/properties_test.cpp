// Each operator against a plain loop, over types, shapes, strides, threads, instruction sets and
// devices.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "core/data_types.hpp"
#include "kernels/cpu/dense_kernels.hpp"
#include "sightline/ops.hpp"
#include "test/ops/test_tensor.hpp"
#include "test/support/contexts.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

constexpr DataType kUpsampleTypes[] = {DataType::kUint8, DataType::kFloat16, DataType::kBFloat16,
                                       DataType::kFloat32, DataType::kFloat64};

/// On the emulator, also a 950, which runs the most types on its vector cores.
const std::vector<Context>& devices() {
  static const std::vector<Context> all = [] {
    std::vector<Context> contexts = device_contexts();
    if (contexts.size() > 1) contexts.push_back(ascend_context(4));
    return contexts;
  }();
  return all;
}

template <class Case>
void for_each_seed(int count, const Case& run_case) {
  for (int seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    run_case(random);
  }
}

DataType random_type(Random& random, DataType first = DataType::kBool) {
  return static_cast<DataType>(
      pick(random, static_cast<int>(first), static_cast<int>(DataType::kFloat64)));
}

TestTensor dense(Random& random, DataType type, const Dims& shape) {
  return {random, type, shape, contiguous_strides(shape)};
}

TestTensor random_input(Random& random, DataType type, const Dims& shape) {
  return {random, type, shape, random_strides(random, shape, /*may_repeat=*/true)};
}

TestTensor random_output(Random& random, DataType type, const Dims& shape) {
  return {random, type, shape, random_strides(random, shape, /*may_repeat=*/false)};
}

/// Exact for every type.
long double read(DataType type, const std::byte* element) {
  if (type == DataType::kBool) return *element != std::byte{0};
  return visit_type(type, [&](auto zero) -> long double {
    const auto value = load_unaligned<decltype(zero)>(element);
    if constexpr (std::is_class_v<decltype(zero)>) {
      return to_float(value);
    } else {
      return value;
    }
  });
}

void write(DataType type, long double value, std::byte* element) {
  visit_type(type, [&](auto converted) {
    using T = decltype(converted);
    if constexpr (std::is_same_v<T, Float16>) {
      converted = to_float16(static_cast<float>(value));
    } else if constexpr (std::is_same_v<T, BFloat16>) {
      converted = to_bfloat16(static_cast<float>(value));
    } else {
      converted = static_cast<T>(value);
    }
    std::memcpy(element, &converted, sizeof(T));
  });
}

/// Random bits are mostly huge, tiny or NaN. This gives floats with both a whole part and a
/// fraction, of one sign or both, and some of the special values.
void refill_floats(Random& random, TestTensor& tensor) {
  const TensorView view = tensor.view();
  if (view.type < DataType::kFloat16 || pick(random, 0, 4) == 0) return;
  const std::int64_t highest = pick(random, 0, 1) * 100'000;
  const long double specials[] = {-0.0L, 0.0L, -INFINITY, INFINITY, -NAN, NAN};
  const std::int64_t special_kinds = pick(random, 0, std::size(specials));
  for_each_index(view.shape, [&](const Dims& index) {
    const bool special = special_kinds > 0 && pick(random, 0, 200) == 0;
    write(view.type,
          special ? specials[pick(random, 0, special_kinds - 1)]
                  : static_cast<long double>(pick(random, -100'000, highest)) / 1024,
          tensor.at(index));
  });
}

TestTensor plain_floor(TestTensor& input, TestTensor output) {
  const TensorView view = input.view();
  for_each_index(view.shape, [&](const Dims& index) {
    const long double value = read(view.type, input.at(index));
    std::memcpy(output.at(index), input.at(index), size_of(view.type));
    if (!std::isnan(value)) write(view.type, std::floor(value), output.at(index));
  });
  return output;
}

void check_floor(TestTensor input, const TestTensor& output, const Context& context = {}) {
  expect_everywhere(
      output, plain_floor(input, output), {input.view()},
      [](auto& out, auto& in, auto& on) { return ops::floor(in[0], out, on); }, context, devices());
}

void check_max(Random& random, TestTensor input, const Context& context = {},
               const std::vector<Context>& on_devices = devices()) {
  const TensorView view = input.view();
  long double largest = -std::numeric_limits<long double>::infinity();
  for_each_index(view.shape, [&](const Dims& index) {
    const long double value = read(view.type, input.at(index));
    if (value > largest || (value == largest && !std::signbit(value))) largest = value;
    if (std::isnan(value)) largest = NAN;
  });
  const TestTensor output = dense(random, view.type, {});
  TestTensor expected = output;
  if (element_count(view.shape) != 0) write(view.type, largest, expected.at({}));
  expect_everywhere(
      output, expected, {view},
      [](auto& out, auto& in, auto& on) { return ops::max(in[0], out, on); }, context, on_devices);
}

/// Any byte but 0 is true; this makes half of them 0.
TestTensor as_condition(TestTensor tensor) {
  for (std::byte& byte : tensor.memory()) byte = byte < std::byte{128} ? byte << 1 : std::byte{0};
  return tensor;
}

TestTensor plain_select(TestTensor& condition, TestTensor& a, TestTensor& b, TestTensor output) {
  const TensorView view = output.view();
  for_each_index(view.shape, [&](const Dims& index) {
    TestTensor& chosen = *condition.at(index) != std::byte{0} ? a : b;
    std::memcpy(output.at(index), chosen.at(index), size_of(view.type));
  });
  return output;
}

void check_select(TestTensor condition, TestTensor a, TestTensor b, const TestTensor& output,
                  const Context& context = {}) {
  expect_everywhere(
      output, plain_select(condition, a, b, output), {condition.view(), a.view(), b.view()},
      [](auto& out, auto& in, auto& on) { return ops::select(in[0], in[1], in[2], out, on); },
      context, devices());
}

/// A shape that broadcasts to `shape`.
Dims shrunk(Random& random, const Dims& shape) {
  if (pick(random, 0, 1) == 0) return shape;
  Dims smaller;
  for (auto axis = static_cast<int>(pick(random, 0, shape.rank())); axis < shape.rank(); ++axis) {
    smaller.push_back(pick(random, 0, 2) == 0 ? 1 : shape[axis]);
  }
  return smaller;
}

void check_upsample(TestTensor input, const TestTensor& output,
                    const ops::UpsampleOptions& options = {}, const Context& context = {}) {
  TestTensor expected = output;
  const TensorView from = input.view();
  const Dims to = expected.view().shape;
  for_each_index(to, [&](const Dims& index) {
    Dims source = index;
    for (int axis = 2; axis < 5; ++axis) {
      const auto size_in = static_cast<float>(from.shape[axis]);
      const float ratio = options.scales ? static_cast<float>(1.0 / (*options.scales)[axis - 2])
                                         : size_in / static_cast<float>(to[axis]);
      const float position = std::floor(static_cast<float>(index[axis]) * ratio);
      source[axis] = static_cast<std::int64_t>(std::min(position, size_in - 1));
    }
    std::memcpy(expected.at(index), input.at(source), size_of(from.type));
  });
  expect_everywhere(
      output, expected, {from},
      [&](auto& out, auto& in, auto& on) {
        return ops::upsample_nearest3d(in[0], out, options, on);
      },
      context, devices());
}

TestTensor channels_last(Random& random, DataType type, const Dims& shape) {
  const Dims steps = contiguous_strides({shape[0], shape[2], shape[3], shape[4], shape[1]});
  return {random, type, shape, {steps[0], 1, steps[1], steps[2], steps[3]}};
}

TEST(OperatorProperties, Floor) {
  for_each_seed(1000, [](Random& random) {
    const DataType type = random_type(random, DataType::kInt8);
    const Dims shape = random_shape(random);
    TestTensor input = random_input(random, type, shape);
    refill_floats(random, input);
    check_floor(input, random_output(random, type, shape));
  });
}

TEST(OperatorProperties, Max) {
  for_each_seed(2000, [](Random& random) {
    const DataType type = random_type(random);
    TestTensor input = random_input(random, type, random_shape(random));
    refill_floats(random, input);
    check_max(random, input);
  });
}

TEST(OperatorProperties, Select) {
  for_each_seed(1000, [](Random& random) {
    const DataType type = random_type(random);
    const DataType flag = pick(random, 0, 1) == 0 ? DataType::kBool : DataType::kUint8;
    const Dims shape = random_shape(random);
    Dims shapes[] = {shrunk(random, shape), shrunk(random, shape), shrunk(random, shape)};
    shapes[pick(random, 0, 2)] = shape;
    const TestTensor condition = as_condition(random_input(random, flag, shapes[0]));
    const TestTensor a = random_input(random, type, shapes[1]);
    const TestTensor b = random_input(random, type, shapes[2]);
    check_select(condition, a, b, random_output(random, type, shape));
  });
}

TEST(OperatorProperties, FloorAndSelectInPlace) {
  for_each_seed(300, [](Random& random) {
    const DataType type = random_type(random, DataType::kInt8);
    const Dims shape = random_shape(random);
    TestTensor both = random_output(random, type, shape);
    refill_floats(random, both);
    expect_everywhere(
        both, plain_floor(both, both), {},
        [](auto& out, auto& /*in*/, auto& on) { return ops::floor(out, out, on); }, {}, devices());
    TestTensor flags = as_condition(random_input(random, DataType::kBool, shrunk(random, shape)));
    TestTensor a = random_input(random, type, shrunk(random, shape));
    expect_everywhere(
        both, plain_select(flags, a, both, both), {flags.view(), a.view()},
        [](auto& out, auto& in, auto& on) { return ops::select(in[0], in[1], out, out, on); }, {},
        devices());
  });
}

TEST(OperatorProperties, Upsample) {
  for_each_seed(1000, [](Random& random) {
    const DataType type = kUpsampleTypes[pick(random, 0, std::size(kUpsampleTypes) - 1)];
    Dims from = {pick(random, 0, 20) == 0 ? 0 : pick(random, 1, 2), pick(random, 1, 5)};
    Dims to = from;
    for (const std::int64_t largest : {3, 4, 40}) {
      const std::int64_t size = pick(random, 1, largest);
      from.push_back(size);
      to.push_back(pick(random, 0, 1) == 0 ? size * pick(random, 1, 3) : pick(random, 1, largest));
    }
    ops::UpsampleOptions options;
    const auto scale = [&] { return static_cast<double>(pick(random, 1, 40)) / 10; };
    if (pick(random, 0, 2) == 0) options.scales = {scale(), scale(), scale()};
    const bool by_pixel = pick(random, 0, 3) == 0;
    const TestTensor input = (by_pixel ? channels_last : random_input)(random, type, from);
    check_upsample(input, (by_pixel ? channels_last : random_output)(random, type, to), options);
  });
}

TEST(OperatorProperties, UpsampleOfLongRows) {
  Random random;
  for (const DataType type : kUpsampleTypes) {
    for (const std::int64_t width : {1024, 2047, 2048, 2049, 4100}) {
      const TestTensor input = dense(random, type, {1, 1, 1, 2, 1000});
      check_upsample(input, dense(random, type, {1, 1, 1, 5, width}));
    }
  }
}

TEST(OperatorProperties, EveryHalfPrecisionValueThroughFloorAndMax) {
  constexpr std::int64_t kValues = 1 << 16;
  Random random;
  for (const DataType type : {DataType::kFloat16, DataType::kBFloat16}) {
    TestTensor all = dense(random, type, {kValues});
    auto* const bits = static_cast<std::uint16_t*>(all.view().data);
    std::iota(bits, bits + kValues, std::uint16_t{0});
    check_floor(all, dense(random, type, {kValues}));

    // Each value in its own lane, among copies of the next one or of any other.
    constexpr std::int64_t kLength = 35;
    TestTensor rivals = dense(random, type, {kLength});
    auto* const lanes = static_cast<std::uint16_t*>(rivals.view().data);
    for (std::int64_t value = 0; value < kValues && !HasFailure(); ++value) {
      std::fill_n(lanes, kLength, bits[(value + (value % 3 == 0 ? random() : 1)) % kValues]);
      lanes[value % kLength] = bits[value];
      check_max(random, rivals, {}, value % 16 == 0 ? devices() : std::vector<Context>());
    }
  }
}

TEST(OperatorProperties, MaxFindsTheLargestAtEveryPlace) {
  Random random;
  for (const DataType type : {DataType::kInt8, DataType::kFloat32, DataType::kUint64}) {
    for (std::int64_t length = 1; length <= 130; ++length) {
      TestTensor input = dense(random, type, {length});
      for (std::int64_t place = 0; place < length; ++place) {
        std::memset(input.at({0}), 0, length * size_of(type));
        write(type, 1, input.at({place}));
        check_max(random, input);
      }
    }
  }
}

TEST(OperatorProperties, LargeTensorsOnSeveralThreads) {
  const Context context = cpu_context(3);
  constexpr DataType kType = DataType::kFloat64;
  Random random;
  for (const Dims& shape : {Dims{400'001}, Dims{133'337, 3}, Dims{401, 1001}}) {
    Dims padded = contiguous_strides(shape);
    padded[0] += shape.rank() - 1;
    TestTensor input(random, kType, shape, padded);
    for_each_index(shape, [&](const Dims& index) {
      write(kType, static_cast<long double>(pick(random, -1'000'000, 1'000'000)) / 8,
            input.at(index));
    });
    const TestTensor output = dense(random, kType, shape);
    check_floor(input, output, context);
    check_max(random, input, context);
    const TestTensor condition = as_condition(dense(random, DataType::kBool, shape));
    check_select(condition, input, dense(random, kType, {}), output, context);
  }
  const TestTensor coarse = dense(random, kType, {1, 2, 3, 10, 1300});
  check_upsample(coarse, dense(random, kType, {1, 2, 4, 23, 2600}), {}, context);
}

TEST(OperatorProperties, OutputsLargeEnoughToBypassTheCaches) {
  constexpr DataType kType = DataType::kFloat64;
  constexpr std::int64_t kCount = cpu::kLeastStreamedBytes / sizeof(double) + 5;
  Random random;
  const TestTensor input = dense(random, kType, {kCount});
  const TestTensor output = dense(random, kType, {kCount});
  check_floor(input, output);
  check_select(as_condition(dense(random, DataType::kBool, {kCount})), input, output, output);

  // With a gap of one element between the planes, only every second plane is aligned.
  constexpr std::int64_t kWidth = 100;
  constexpr std::int64_t kHeight = kCount / kWidth / 2 + 1;
  const Dims strides = {0, 0, kHeight * kWidth + 1, kWidth, 1};
  check_upsample(dense(random, kType, {1, 1, 2, 500, 37}),
                 {random, kType, {1, 1, 2, kHeight, kWidth}, strides}, {}, cpu_context(2));
}

}  // namespace
}  // namespace sightline::test
