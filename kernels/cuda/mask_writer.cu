#include "kernels/common/mask_writer.hpp"
#include "kernels/cuda/families.hpp"

namespace sightline::cuda {

std::unique_ptr<MaskWriter> make_mask_writer(const Stream& /*stream*/) { return nullptr; }

}  // namespace sightline::cuda
