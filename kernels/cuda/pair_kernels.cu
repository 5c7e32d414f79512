#include "kernels/common/pair_kernels.hpp"
#include "kernels/cuda/families.hpp"

namespace sightline::cuda {

std::unique_ptr<PairKernels> make_pair_kernels(const Stream& /*stream*/) { return nullptr; }

}  // namespace sightline::cuda
