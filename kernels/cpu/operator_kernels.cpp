#include "kernels/common/operator_kernels.hpp"

#include "kernels/cpu/cpu_backend.hpp"

namespace sightline::cpu {

std::unique_ptr<OperatorKernels> make_operator_kernels(ThreadPool& /*threads*/) {
  return std::make_unique<OperatorKernels>();
}

}  // namespace sightline::cpu
