// NMS by rotated IoU, from boxes on the device to the kept list on the host. The time is that of
// Strategy::kAuto. The counters are medians in microseconds, taken in turns:
//
//   device    all on the GPU, whatever the size
//   grid      the CPU's grid on the copied boxes
//   baseline  the usual design, in tiled_nms.hpp
//
// kLeastDeviceBoxes belongs where "device" falls below "grid". The target for "x_faster", the
// baseline's time over ours, is 10. "baseline_kept" may differ a little from "kept": it is not
// exact.
#include <memory>
#include <vector>

#include "nms/device_route.hpp"
#include "sightline/io/box_table.hpp"
#include "test/bench/cuda/gpu.hpp"
#include "test/bench/cuda/tiled_nms.hpp"
#include "test/support/scenes.hpp"
#include "test/support/test_data.hpp"

namespace sightline::test {
namespace {

CandidatesView copy_as_rows(Gpu& gpu, const Candidates& scene) {
  const std::int64_t count = scene.size();
  std::vector<Box> rows(count);
  for (std::int64_t index = 0; index < count; ++index) rows[index] = scene.boxes[index];
  const ConstTensorView fields =
      gpu.copy({rows.data(), DataType::kFloat32, {count, kBoxFields}, {kBoxFields, 1}});
  return {{fields.data, fields.type, count, 1, kBoxFields, fields.device},
          gpu.copy({scene.scores.data(), {count}})};
}

void compare(benchmark::State& state, const Candidates& scene, double threshold) {
  Gpu gpu(state);
  const CandidatesView candidates = copy_as_rows(gpu, scene);
  NmsOptions options;
  options.threshold = threshold;
  NmsPlan plan = make_plan(options, gpu.context());
  plan.rule.threshold = threshold;
  DeviceRoute route;
  Result<Nms> automatic = Nms::create(options, gpu.context());
  options.strategy = Strategy::kGrid;
  Result<Nms> grid = Nms::create(options, gpu.context());
  const auto stream = cuda::Stream::open(0, gpu.context().stream());
  if (!gpu.check(automatic.status()) || !gpu.check(grid.status()) || !gpu.check(stream.status()) ||
      !gpu.check(route.reserve(plan, gpu.context(), kMostDeviceBoxes))) {
    return;
  }
  TiledNms baseline(**stream);

  NmsResult result;
  NmsResult device_result;
  std::vector<std::int64_t> baseline_kept;
  Turns auto_turns, device_turns, grid_turns, baseline_turns;
  while (gpu.check() && state.KeepRunning()) {
    gpu.time(baseline_turns, [&] {
      return baseline.run(static_cast<const Box*>(candidates.boxes.data),
                          static_cast<const float*>(candidates.scores.data),
                          static_cast<int>(scene.size()), static_cast<float>(threshold),
                          baseline_kept);
    });
    gpu.time(device_turns, [&] {
      clear(device_result);
      return route.run(plan, candidates, device_result).status();
    });
    state.SetIterationTime(
        gpu.time(auto_turns, [&] { return automatic->run(candidates, result); }));
    gpu.time(grid_turns, [&] { return grid->run(candidates, result); });
  }
  if (!gpu.check()) return;
  if (device_result.kept != result.kept)
    return state.SkipWithError("the device and the grid differ");
  state.counters["device"] = device_turns.median() * 1e6;
  state.counters["grid"] = grid_turns.median() * 1e6;
  state.counters["baseline"] = baseline_turns.median() * 1e6;
  state.counters["x_faster"] = baseline_turns.median() / auto_turns.median();
  state.counters["kept"] = static_cast<double>(result.kept.size());
  state.counters["baseline_kept"] = static_cast<double>(baseline_kept.size());
}

void nms_generated(benchmark::State& state) {
  const auto count = static_cast<int>(state.range(0));
  compare(state, detector_scene(count, count / 32, 75, 1), 0.1);
}

void nms_recorded(benchmark::State& state, const std::string& name, double threshold) {
  const auto table = io::read_box_table(test_data_folder() / "cases/nms" / (name + ".npy"));
  if (!table.ok()) return state.SkipWithError(table.status().message().c_str());
  compare(state, table->candidates, threshold);
}

bool register_recorded_cases() {
  if (test_data_folder().empty()) return false;
  const std::pair<std::string, double> cases[] = {
      {"kitti_4096", 0.01}, {"waymo_4096", 0.7}, {"proposals_9000", 0.8}};
  for (const auto& [name, threshold] : cases) {
    in_microseconds(benchmark::RegisterBenchmark(("nms_recorded/" + name).c_str(), nms_recorded,
                                                 name, threshold));
  }
  return true;
}

BENCHMARK(nms_generated)->RangeMultiplier(2)->Range(256, kMostDeviceBoxes)->Apply(in_microseconds);
[[maybe_unused]] const bool recorded_cases_are_registered = register_recorded_cases();

}  // namespace
}  // namespace sightline::test
