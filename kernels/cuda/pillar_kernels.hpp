// The kernels around a pillar encoder, as VoxelKernels describes them.
#pragma once

#include "kernels/common/voxel_kernels.hpp"
#include "kernels/cuda/stream.hpp"

namespace sightline::cuda {

Status write_pillar_features(const Stream& stream, const Pillars& pillars,
                             const std::vector<FeatureRule>& rules, float* features);

Result<std::unique_ptr<ScatterKernel>> make_scatter_kernel(const Stream& stream, int channels,
                                                           int rows, int columns);

}  // namespace sightline::cuda
