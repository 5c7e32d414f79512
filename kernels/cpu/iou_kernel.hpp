// IoU values on the host.
#pragma once

#include <cstdint>

#include "sightline/iou.hpp"

namespace sightline::cpu {

/// Checked operands. A rank-2 `out` is the matrix; one of rank 1 takes the pairs row by row.
struct IouTask {
  BoxesView a, b;
  TensorView out;
  IouOptions options;
};

/// Writes the values of the boxes of `a` from `first` up to `end`.
void write_iou(const IouTask& task, std::int64_t first, std::int64_t end);

}  // namespace sightline::cpu
