// IoU, GIoU and DIoU of boxes that may be float64, and their gradients, on the host.
#pragma once

#include <cstdint>

#include "sightline/differentiable_iou.hpp"

namespace sightline::cpu {

// The operands are checked. Values or weights of rank 2 stand for the matrix, and those of rank 1
// for pairs. Each call works on the boxes of `a` from `first` up to `end`.

struct IouForwardTask {
  BoxesView a, b;
  TensorView values;
  IouFormula formula;
};

void write_iou_values(const IouForwardTask& task, std::int64_t first, std::int64_t end);

struct IouBackwardTask {
  BoxesView a, b;
  ConstTensorView weights;
  /// One with no data is skipped. For a matrix so is that of `b`, which needs the transposed task:
  /// each sum then has one order, whatever the vectors and the threads.
  TensorView a_gradient, b_gradient;
  IouFormula formula;
};

void write_iou_gradients(const IouBackwardTask& task, std::int64_t first, std::int64_t end);

}  // namespace sightline::cpu
