#include "kernels/common/mask_writer.hpp"

#include "kernels/cpu/cpu_backend.hpp"

namespace sightline::cpu {

std::unique_ptr<MaskWriter> make_mask_writer(ThreadPool& /*threads*/) {
  return std::make_unique<MaskWriter>();
}

}  // namespace sightline::cpu
