// Tensors with random layouts and guard bytes, for holding the operators to plain loops.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "sightline/context.hpp"
#include "sightline/tensor.hpp"

namespace sightline::test {

using Random = std::mt19937_64;

/// From `low` to `high`, both included.
std::int64_t pick(Random& random, std::int64_t low, std::int64_t high);

/// Of any rank and at most a few thousand elements; now and then empty.
Dims random_shape(Random& random);

/// Dense or not: axes in any order, padded, stepped and reversed. Some are 0 if `may_repeat`.
Dims random_strides(Random& random, const Dims& shape, bool may_repeat);

/// Calls `visit` with every index of the shape.
void for_each_index(const Dims& shape, const std::function<void(const Dims&)>& visit);

/// Owns a view's memory, with its gaps and guard bytes on both sides, all filled at random.
class TestTensor {
 public:
  TestTensor(Random& random, DataType type, const Dims& shape, const Dims& strides);

  TensorView view();
  /// The element at `index`, which broadcasts as in NumPy.
  std::byte* at(const Dims& index);
  std::vector<std::byte>& memory() { return memory_; }

  /// Equal in every byte, the gaps and guards too.
  testing::AssertionResult same_as(const TestTensor& expected) const;

 private:
  TensorView layout_;
  std::int64_t first_ = 0;
  std::vector<std::byte> memory_;
};

/// The output, the inputs, and where they are.
using OperatorCall =
    std::function<Status(const TensorView&, const std::vector<ConstTensorView>&, const Context&)>;

/// Runs `call` on a copy of `output`, and expects `expected`: on `cpu` with each instruction set,
/// and on each of `devices`.
void expect_everywhere(const TestTensor& output, const TestTensor& expected,
                       const std::vector<ConstTensorView>& inputs, const OperatorCall& call,
                       const Context& cpu, const std::vector<Context>& devices);

}  // namespace sightline::test
