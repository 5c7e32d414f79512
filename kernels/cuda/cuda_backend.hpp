#pragma once

#include <memory>

#include "kernels/common/backend.hpp"

namespace sightline::cuda {

/// False in a build without nvcc.
bool is_built();

/// `stream` is the caller's cudaStream_t, or null for a new one. May throw std::bad_alloc.
Result<std::unique_ptr<Backend>> make_backend(int device_index, void* stream);

}  // namespace sightline::cuda
