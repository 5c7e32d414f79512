// Calls into the CUDA runtime: on the right device, with errors as statuses.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "sightline/status.hpp"

namespace sightline::cuda {

/// `action` completes "cannot ...".
inline Status check(cudaError_t error, const char* action) {
  if (error == cudaSuccess) return {};
  cudaGetLastError();  // Or the host program would find our error as its own.
  return {
      error == cudaErrorMemoryAllocation ? StatusCode::kOutOfMemory : StatusCode::kDeviceFailure,
      std::string("cuda: cannot ") + action + ": " + cudaGetErrorString(error)};
}

/// Runs `call` with this as the thread's device, then goes back to the one before.
template <class Call>
cudaError_t on_device(int device, const Call& call) {
  int before = 0;
  if (const cudaError_t error = cudaGetDevice(&before)) return error;
  if (before == device) return call();
  if (const cudaError_t error = cudaSetDevice(device)) return error;
  const cudaError_t outcome = call();
  const cudaError_t restored = cudaSetDevice(before);
  return outcome == cudaSuccess ? restored : outcome;
}

}  // namespace sightline::cuda
