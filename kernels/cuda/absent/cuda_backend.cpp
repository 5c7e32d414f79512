// Takes the back end's place in a build without nvcc.
#include "kernels/cuda/cuda_backend.hpp"

namespace sightline::cuda {

bool is_built() { return false; }

Result<std::unique_ptr<Backend>> make_backend(int /*device_index*/, void* /*stream*/) {
  return Status(StatusCode::kUnsupported, "context: backend 'cuda' is not in this build");
}

}  // namespace sightline::cuda
