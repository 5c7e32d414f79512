#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include "test/bench/cuda/gpu.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  const sightline::Status status = sightline::test::Gpu::open().status();
  if (!status.ok()) {
    const bool is_absent = status.code() == sightline::StatusCode::kUnsupported;
    fmt::print(stderr, "{}: {}\n", is_absent ? "Skipped" : "Failed", status.message());
    return is_absent ? 0 : 1;
  }
  cudaDeviceProp card{};
  if (cudaGetDeviceProperties(&card, 0) == cudaSuccess) {
    benchmark::AddCustomContext("gpu",
                                fmt::format("{}, sm_{}{}", card.name, card.major, card.minor));
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
