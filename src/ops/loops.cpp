#include "ops/loops.hpp"

#include <algorithm>
#include <cstdlib>

namespace sightline::ops {
namespace {

/// An axis along which no operand moves only repeats work.
bool idle(const LoopAxis& axis) {
  return axis.size != 0 && axis.strides == PerOperand<std::int64_t>{};
}

void reverse(LoopAxis& axis, PerOperand<std::int64_t>& starts) {
  for (int operand = 0; operand < kMaxOperands; ++operand) {
    starts[operand] += (axis.size - 1) * axis.strides[operand];
    axis.strides[operand] = -axis.strides[operand];
  }
}

/// Larger for an axis that belongs further out.
std::int64_t outerness(const LoopAxis& axis, int lead) {
  return axis.size == 1 ? INT64_MAX : std::abs(axis.strides[lead]);
}

bool continues(const LoopAxis& outer, const LoopAxis& inner) {
  if (outer.resampled() || inner.resampled()) return false;
  for (int operand = 0; operand < kMaxOperands; ++operand) {
    if (outer.strides[operand] != inner.strides[operand] * inner.size) return false;
  }
  return true;
}

void merge_axes(Loop& loop) {
  int merged = 0;
  for (int index = 1; index < loop.rank; ++index) {
    const LoopAxis axis = loop.axes[index];
    LoopAxis& last = loop.axes[merged];
    if (continues(last, axis)) {
      last.size *= axis.size;
      last.strides = axis.strides;
    } else {
      loop.axes[++merged] = axis;
    }
  }
  loop.rank = merged + 1;  // With no axis at all, the default one has the single element.
}

}  // namespace

Loop broadcast_loop(const Operands& operands, const Dims& shape) {
  Loop loop;
  if (std::count(shape.begin(), shape.end(), 0) != 0) {
    loop.axes[loop.rank++].size = 0;
    return loop;
  }
  loop.rank = shape.rank();
  for (int axis = 0; axis < loop.rank; ++axis) loop.axes[axis].size = shape[axis];
  for (int operand = 0; operand < operands.count(); ++operand) {
    const ConstTensorView& view = operands.views[operand];
    const auto element_bytes = static_cast<std::int64_t>(size_of(view.type));
    for (int own = 0; own < view.shape.rank(); ++own) {
      if (view.shape[own] == 1) continue;
      const int axis = own + loop.rank - view.shape.rank();
      loop.axes[axis].strides[operand] = view.strides[own] * element_bytes;
    }
  }
  return loop;
}

Loop simplified(const Loop& loop, int lead) {
  Loop result;
  for (int index = 0; index < loop.rank; ++index) {
    LoopAxis axis = loop.axes[index];
    if (idle(axis)) continue;
    if (axis.strides[lead] < 0 && !axis.resampled()) reverse(axis, result.starts);
    int place = result.rank++;
    for (; place > 0 && outerness(result.axes[place - 1], lead) < outerness(axis, lead); --place) {
      result.axes[place] = result.axes[place - 1];
    }
    result.axes[place] = axis;
  }
  merge_axes(result);
  return result;
}

}  // namespace sightline::ops
