#include "ops/overlap.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <numeric>

namespace sightline::ops {
namespace {

/// The sums of stride * index over some axes, with each index from 0 to its own last one.
class StrideSums {
 public:
  /// The sign of the stride does not count.
  void add_axis(std::int64_t stride, std::int64_t last_index) {
    stride = std::abs(stride);
    if (stride == 0 || last_index == 0) return;
    int place = 0;
    while (place < count_ && axes_[place].stride > stride) ++place;
    if (axes_[place].stride != stride) {
      for (int moved = count_++; moved > place; --moved) axes_[moved] = axes_[moved - 1];
      axes_[place] = {stride, 0};
    }
    axes_[place].last_index += last_index;
  }

  /// Whether a sum lies from `low` to `high`; also true if the search gives up.
  bool may_reach(std::int64_t low, std::int64_t high) {
    for (int axis = count_ - 1; axis >= 0; --axis) {
      const Axis& next = axes_[axis + 1];
      axes_[axis].reach = next.reach + axes_[axis].stride * axes_[axis].last_index;
      axes_[axis].divisor = std::gcd(next.divisor, axes_[axis].stride);
    }
    return search(0, low, high);
  }

 private:
  struct Axis {
    std::int64_t stride = 0;
    std::int64_t last_index = 0;
    // Over this axis and those after it: the largest sum, and what all sums are a multiple of.
    std::int64_t reach = 0;
    std::int64_t divisor = 0;
  };

  bool search(int first_axis, std::int64_t low, std::int64_t high) {
    const Axis& axis = axes_[first_axis];
    if (high < 0 || low > axis.reach) return false;
    if (low <= 0 || --steps_left_ < 0) return true;
    if (high / axis.divisor * axis.divisor < low) return false;
    const std::int64_t least = std::max<std::int64_t>(low - axes_[first_axis + 1].reach, 0);
    for (std::int64_t part = std::min(high / axis.stride, axis.last_index) * axis.stride;
         part >= least; part -= axis.stride) {
      if (search(first_axis + 1, low - part, high - part)) return true;
    }
    return false;
  }

  std::array<Axis, 2 * kMaxRank + 1> axes_;  // By falling stride, and then an empty one.
  int count_ = 0;
  int steps_left_ = 100'000;
};

std::uintptr_t address(const OperandData& data, int operand, std::int64_t offset) {
  return reinterpret_cast<std::uintptr_t>(data[operand]) + offset;
}

/// Whether two elements that first differ in their index on `first_axis` may coincide.
bool may_coincide(const ConstTensorView& view, int first_axis) {
  // The difference is 1 or more on that axis, and from -last to last on those after it.
  StrideSums sums;
  sums.add_axis(view.strides[first_axis], view.shape[first_axis] - 2);
  std::int64_t target = -std::abs(view.strides[first_axis]);
  for (int axis = first_axis + 1; axis < view.shape.rank(); ++axis) {
    const std::int64_t last = view.shape[axis] - 1;
    if (last == 0) continue;
    sums.add_axis(view.strides[axis], 2 * last);
    target += std::abs(view.strides[axis]) * last;
  }
  return target >= 0 && sums.may_reach(target, target);
}

}  // namespace

bool may_overlap_itself(const ConstTensorView& view) {
  if (std::count(view.shape.begin(), view.shape.end(), 0) != 0) return false;
  // With the largest stride first, an ordinary layout needs no search.
  ConstTensorView sorted = view;
  const auto reach = [&](int axis) {
    return sorted.shape[axis] == 1 ? 0 : std::abs(sorted.strides[axis]);
  };
  for (int axis = 0; axis < sorted.shape.rank(); ++axis) {
    for (int other = axis + 1; other < sorted.shape.rank(); ++other) {
      if (reach(other) <= reach(axis)) continue;
      std::swap(sorted.shape[axis], sorted.shape[other]);
      std::swap(sorted.strides[axis], sorted.strides[other]);
    }
  }
  for (int axis = 0; axis < sorted.shape.rank(); ++axis) {
    if (sorted.shape[axis] > 1 && may_coincide(sorted, axis)) return true;
  }
  return false;
}

bool may_overlap_output(const Operation& operation, const OperandData& data, int input) {
  const ByteRange read = byte_range(operation, input);
  const ByteRange written = byte_range(operation, kOutput);
  const std::uintptr_t read_begin = address(data, input, read.begin);
  const std::uintptr_t written_end = address(data, kOutput, written.end);
  if (written_end <= read_begin) return false;
  if (address(data, input, read.end) <= address(data, kOutput, written.begin)) return false;

  // Step up from the input's first byte and down from the output's last, and see if they meet.
  StrideSums sums;
  for (int index = 0; index < operation.loop.rank; ++index) {
    const LoopAxis& axis = operation.loop.axes[index];
    sums.add_axis(axis.strides[input], axis.size_in(input) - 1);
    sums.add_axis(axis.strides[kOutput], axis.size - 1);
  }
  const auto gap = static_cast<std::int64_t>(written_end - 1 - read_begin);
  const std::int64_t within_elements =
      operation.element_bytes(input) - 1 + operation.element_bytes(kOutput) - 1;
  return sums.may_reach(gap - within_elements, gap);
}

bool is_in_place(const Operation& operation, const OperandData& data, int input) {
  const Loop& loop = operation.loop;
  return data[input] == data[kOutput] &&
         operation.element_bytes(input) == operation.element_bytes(kOutput) &&
         std::all_of(loop.axes.begin(), loop.axes.begin() + loop.rank, [&](const LoopAxis& axis) {
           return axis.strides[input] == axis.strides[kOutput];
         });
}

}  // namespace sightline::ops
