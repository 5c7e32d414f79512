#pragma once

#include <memory>

#include "kernels/common/head_kernel.hpp"

namespace sightline::cpu {

/// For maps on the host. `plan` outlives it. Throws std::bad_alloc.
std::unique_ptr<HeadKernel> make_head_kernel(const HeadPlan& plan);

}  // namespace sightline::cpu
