// What the host works out for each box, in float64, before the mask kernel runs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/scratch.hpp"
#include "kernels/common/box_columns.hpp"
#include "kernels/common/pair_rule.hpp"

namespace sightline::ascend {

/// Everything is finite and small enough for float32: a box that is not is sent as zeros.
class PreparedBoxes {
 public:
  /// Classes must be whole float32 numbers.
  static constexpr std::int64_t kMostBoxes = 1 << 24;

  /// Throws std::bad_alloc.
  void reserve(std::int64_t boxes);
  void prepare(const BoxColumns& boxes, const PairRule& rule, bool as_float16);

  /// [7, N], of float16 if so asked.
  const void* fields() const { return fields_.data(); }
  /// [kExtraRows, N].
  const float* extras() const { return extras_.data(); }

 private:
  Scratch<std::byte> fields_;
  Scratch<float> extras_;
  Scratch<std::int32_t> sorted_labels_;
};

}  // namespace sightline::ascend
