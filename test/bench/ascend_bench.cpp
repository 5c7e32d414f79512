// What the Ascend mask kernel does for each pair of 4,096 boxes, by the emulator's counts. The time
// in the table is the emulator's own, and says nothing about an NPU.
#include <benchmark/benchmark.h>

#include "kernels/ascend/emulator/emulator.hpp"
#include "sightline/device_buffer.hpp"
#include "sightline/mask.hpp"
#include "test/support/scenes.hpp"

namespace sightline::test {
namespace {

void ascend_mask_counts(benchmark::State& state, Metric metric) {
  constexpr std::int64_t kCount = 4096;
  ContextOptions options;
  options.backend = "ascend-emulator";
  const Context context = *Context::create(options);
  const Boxes boxes = detector_scene(kCount, 40, 40, 1).boxes;
  SuppressionRule rule;
  rule.metric = metric;
  rule.on_sight.sector_width = 0;
  MaskKernel kernel = *MaskKernel::create(rule, context);
  DeviceBuffer mask(context);
  Status status = mask.reserve(kCount * kCount * sizeof(std::int16_t));
  if (status.ok())
    status = kernel.bind(*make_tiling(kCount, DataType::kFloat32, context), boxes.view());
  while (status.ok() && state.KeepRunning())
    status = kernel.run(mask.view(DataType::kInt16, {kCount, kCount}));
  if (!status.ok()) return state.SkipWithError(status.message().c_str());

  const auto add = [&](const char* name, std::int64_t count, double pairs) {
    state.counters[name] =
        state.counters[name].value + static_cast<double>(count) * pairs / (kCount * kCount);
  };
  for (const ascend::emulator::Counts& core : ascend::emulator::last_launch_counts()) {
    add("instructions", core.vector_instructions, 1);
    add("repeats_per_64", core.vector_repeats, 64);
    add("bytes_in", core.bytes_in, 1);
    add("bytes_out", core.bytes_out, 1);
  }
}

BENCHMARK_CAPTURE(ascend_mask_counts, iou_bev, Metric::kIouBev)->Iterations(1);
BENCHMARK_CAPTURE(ascend_mask_counts, iou_3d, Metric::kIou3d)->Iterations(1);
BENCHMARK_CAPTURE(ascend_mask_counts, iou_aligned, Metric::kIouAligned)->Iterations(1);
BENCHMARK_CAPTURE(ascend_mask_counts, circle, Metric::kCircle)->Iterations(1);
BENCHMARK_CAPTURE(ascend_mask_counts, on_sight, Metric::kOnSight)->Iterations(1);

}  // namespace
}  // namespace sightline::test
