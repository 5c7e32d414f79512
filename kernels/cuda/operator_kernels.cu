#include "kernels/common/operator_kernels.hpp"
#include "kernels/cuda/families.hpp"

namespace sightline::cuda {

std::unique_ptr<OperatorKernels> make_operator_kernels(const Stream& /*stream*/) { return nullptr; }

}  // namespace sightline::cuda
