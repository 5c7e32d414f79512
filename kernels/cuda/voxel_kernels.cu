#include "kernels/common/voxel_kernels.hpp"
#include "kernels/cuda/families.hpp"

namespace sightline::cuda {

std::unique_ptr<VoxelKernels> make_voxel_kernels(const Stream& /*stream*/) { return nullptr; }

}  // namespace sightline::cuda
