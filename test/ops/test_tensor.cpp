#include "test/ops/test_tensor.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/bits.hpp"
#include "test/support/call_on_device.hpp"
#include "test/support/instruction_sets.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {

std::int64_t pick(Random& random, std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(random() % (high - low + 1));
}

Dims random_shape(Random& random) {
  Dims shape;
  const std::int64_t rank =
      pick(random, 0, 1) == 0 ? pick(random, 0, 3) : pick(random, 0, kMaxRank);
  std::int64_t room = pick(random, 0, 3) == 0 ? 6000 : 300;
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t largest = pick(random, 0, 2) == 0 ? room : std::min<std::int64_t>(room, 4);
    shape.push_back(pick(random, 1, largest));
    room /= shape[axis];
  }
  for (int axis = 1; axis < rank; ++axis) {
    std::swap(shape[axis], shape[static_cast<int>(pick(random, 0, axis))]);
  }
  if (rank > 0 && pick(random, 0, 30) == 0) shape[static_cast<int>(pick(random, 0, rank - 1))] = 0;
  return shape;
}

Dims random_strides(Random& random, const Dims& shape, bool may_repeat) {
  Dims strides = contiguous_strides(shape);
  if (pick(random, 0, 2) == 0) return strides;
  std::vector<int> inner_first(shape.rank());
  std::iota(inner_first.rbegin(), inner_first.rend(), 0);
  if (pick(random, 0, 1) == 0) std::shuffle(inner_first.begin(), inner_first.end(), random);
  std::int64_t stride = 1;
  for (const int axis : inner_first) {
    if (pick(random, 0, 4) == 0) stride += pick(random, 1, 3);
    strides[axis] = pick(random, 0, 4) == 0 ? -stride : stride;
    if (may_repeat && pick(random, 0, 7) == 0) strides[axis] = 0;
    stride *= shape[axis];
  }
  return strides;
}

void for_each_index(const Dims& shape, const std::function<void(const Dims&)>& visit) {
  Dims index = shape;
  for (std::int64_t position = 0; position < element_count(shape); ++position) {
    std::int64_t rest = position;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      index[axis] = rest % shape[axis];
      rest /= shape[axis];
    }
    visit(index);
  }
}

TestTensor::TestTensor(Random& random, DataType type, const Dims& shape, const Dims& strides)
    : layout_(nullptr, type, shape, strides) {
  constexpr std::int64_t kGuardBytes = 128;
  const auto element_bytes = static_cast<std::int64_t>(size_of(type));
  first_ = kGuardBytes + pick(random, 0, 7) * element_bytes;
  std::int64_t after = element_bytes + kGuardBytes;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const std::int64_t reach = std::max<std::int64_t>(shape[axis] - 1, 0) * strides[axis];
    (reach < 0 ? first_ : after) += std::abs(reach) * element_bytes;
  }
  memory_.resize(round_up(first_ + after, sizeof(std::uint64_t)));
  for (std::size_t byte = 0; byte < memory_.size(); byte += sizeof(std::uint64_t)) {
    const std::uint64_t bits = random();
    std::memcpy(&memory_[byte], &bits, sizeof(bits));
  }
}

TensorView TestTensor::view() {
  return {&memory_[first_], layout_.type, layout_.shape, layout_.strides};
}

std::byte* TestTensor::at(const Dims& index) {
  const int skipped = index.rank() - layout_.shape.rank();
  std::int64_t offset = 0;
  for (int axis = 0; axis < layout_.shape.rank(); ++axis) {
    if (layout_.shape[axis] != 1) offset += index[skipped + axis] * layout_.strides[axis];
  }
  return &memory_[first_ + offset * size_of(layout_.type)];
}

testing::AssertionResult TestTensor::same_as(const TestTensor& expected) const {
  const auto found = std::mismatch(memory_.begin(), memory_.end(), expected.memory_.begin()).first;
  if (found == memory_.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << to_string(layout_.type) << " of shape " << to_string(layout_.shape) << " and strides "
         << to_string(layout_.strides) << " differs at byte " << found - memory_.begin() - first_;
}

void expect_everywhere(const TestTensor& output, const TestTensor& expected,
                       const std::vector<ConstTensorView>& inputs, const OperatorCall& call,
                       const Context& cpu, const std::vector<Context>& devices) {
  static const std::vector<std::int64_t> targets = instruction_sets();
  for (const std::int64_t target : targets) {
    const ForcedInstructionSet forced(target);
    TestTensor actual = output;
    EXPECT_OK(call(actual.view(), inputs, cpu));
    EXPECT_TRUE(actual.same_as(expected)) << cpu_instruction_set();
  }
  for (const Context& device : devices) {
    std::vector<DeviceCopy> copies;
    std::vector<ConstTensorView> views;
    views.reserve(inputs.size());
    for (const ConstTensorView& input : inputs) {
      views.emplace_back(copies.emplace_back(value_of(DeviceCopy::of(input, device))).view);
    }
    TestTensor actual = output;
    EXPECT_OK(call_on_device(
        device, [&](const TensorView& out) { return call(out, views, device); }, actual.view()));
    EXPECT_TRUE(actual.same_as(expected)) << to_string(device.device());
  }
}

}  // namespace sightline::test
