// Nearest-neighbour resampling on the CPU.
#pragma once

#include "core/thread_pool.hpp"
#include "kernels/common/operation.hpp"

namespace sightline::cpu {

void upsample(const Operation& operation, const OperandData& data, ThreadPool& threads);

}  // namespace sightline::cpu
