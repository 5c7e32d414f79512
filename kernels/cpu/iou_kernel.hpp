// IoU values on the host.
#pragma once

#include <cstdint>

#include "kernels/common/pair_kernels.hpp"

namespace sightline::cpu {

/// Writes the values of the boxes of `a` from `first` up to `end`.
void write_iou(const IouTask& task, std::int64_t first, std::int64_t end);

}  // namespace sightline::cpu
