// Whole NMS on a GPU.
#pragma once

#include <memory>

#include "kernels/common/pair_kernels.hpp"
#include "kernels/cuda/stream.hpp"

namespace sightline::cuda {

/// The stream outlives the kernel. May throw std::bad_alloc.
std::unique_ptr<NmsKernel> make_nms_kernel(const Stream& stream);

}  // namespace sightline::cuda
