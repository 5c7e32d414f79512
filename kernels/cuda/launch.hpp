// A kernel is a struct of plain values with `SIGHTLINE_PORTABLE void operator()(std::int64_t)
// const`, the work of one thread. Threads do not cooperate, so under nvcc it runs on the GPU, and
// under a host compiler the tests run the same threads one by one, in any order.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/portable.hpp"
#include "kernels/cuda/stream.hpp"

namespace sightline::cuda {

inline constexpr std::uint32_t kThreadsPerBlock = 256;

template <class Kernel>
struct Launch {
  Kernel kernel;
  std::int64_t threads;

  SIGHTLINE_PORTABLE void run(std::uint32_t block, std::uint32_t thread) const {
    const std::int64_t index = std::int64_t{block} * kThreadsPerBlock + thread;
    if (index < threads) kernel(index);
  }
};

#ifdef __CUDACC__
// The bounds hold each thread to the registers that a whole block can have.
template <class Kernel>
__global__ __launch_bounds__(kThreadsPerBlock) void entry(
    const __grid_constant__ Launch<Kernel> launch) {
  launch.run(blockIdx.x, threadIdx.x);
}
#else
template <class Kernel>
void entry(const void* launch, std::uint32_t block, std::uint32_t thread) {
  static_cast<const Launch<Kernel>*>(launch)->run(block, thread);
}
#endif

/// Enqueues kernel(0) to kernel(threads - 1). Its pointers are to device or mapped memory.
template <class Kernel>
Status launch(const Stream& stream, std::int64_t threads, const Kernel& kernel) {
  static_assert(std::is_trivially_copyable_v<Kernel> && sizeof(Launch<Kernel>) <= 4096);
  if (threads == 0) return {};
  const Launch<Kernel> parameter{kernel, threads};
  const auto blocks = static_cast<std::uint32_t>((threads - 1) / kThreadsPerBlock + 1);
  return stream.launch(reinterpret_cast<const void*>(&entry<Kernel>), {blocks, kThreadsPerBlock},
                       &parameter, sizeof(parameter));
}

// Atomic updates of 32-bit and 64-bit integers in device memory. They return nothing, since what
// they would return depends on the order of the threads.

#ifdef __CUDA_ARCH__
/// The type that CUDA's atomic functions take for T.
template <class T>
using Atomic =
    std::conditional_t<sizeof(T) == 4, T,
                       std::conditional_t<std::is_signed_v<T>, long long, unsigned long long>>;
#endif

template <class T>
SIGHTLINE_PORTABLE void atomic_add(T* target, T value) {
#ifdef __CUDA_ARCH__
  using Bits = Atomic<std::make_unsigned_t<T>>;
  atomicAdd(reinterpret_cast<Bits*>(target), static_cast<Bits>(value));
#else
  *target += value;
#endif
}

template <class T>
SIGHTLINE_PORTABLE void atomic_max(T* target, T value) {
#ifdef __CUDA_ARCH__
  atomicMax(reinterpret_cast<Atomic<T>*>(target), static_cast<Atomic<T>>(value));
#else
  if (value > *target) *target = value;
#endif
}

}  // namespace sightline::cuda
