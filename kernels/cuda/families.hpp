// The back end's families of kernels. The stream outlives each, and each may throw std::bad_alloc.
#pragma once

#include <memory>

#include "kernels/common/backend.hpp"
#include "kernels/cuda/stream.hpp"

namespace sightline::cuda {

std::unique_ptr<HeadKernels> make_head_kernels(const Stream& stream);
std::unique_ptr<MaskWriter> make_mask_writer(const Stream& stream);
std::unique_ptr<OperatorKernels> make_operator_kernels(const Stream& stream);
std::unique_ptr<PairKernels> make_pair_kernels(const Stream& stream);
std::unique_ptr<VoxelKernels> make_voxel_kernels(const Stream& stream);

}  // namespace sightline::cuda
