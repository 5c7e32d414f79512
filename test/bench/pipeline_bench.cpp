// The geometric pipeline on one thread. "x_sort" is its time over that of std::sort on the scan's
// x values, the two taken in turns; the other counters are its stages, in milliseconds.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <string>
#include <vector>

#include "core/point_access.hpp"
#include "sightline/io/cloud.hpp"
#include "sightline/io/simulated_scan.hpp"
#include "sightline/pipeline.hpp"
#include "test/bench/turns.hpp"
#include "test/support/test_data.hpp"

namespace sightline {
namespace {

void time_against_sort(benchmark::State& state, const PointsView& points) {
  const Result<PipelineConfig> config = load_config(SIGHTLINE_SOURCE_DIR "/configs/geometric.yaml");
  if (!config.ok()) return state.SkipWithError(config.status().message().c_str());
  Result<Pipeline> pipeline = Pipeline::create(*config);
  if (!pipeline.ok()) return state.SkipWithError(pipeline.status().message().c_str());
  Detections detections;
  Status status = pipeline->run(points, detections);

  std::vector<float> x(points.count);
  test::Turns sorting;
  test::Turns detecting;
  while (status.ok() && state.KeepRunning()) {
    read_point_field(points, 0, 0, points.count, x.data());
    sorting.time([&] { std::sort(x.begin(), x.end()); });
    state.SetIterationTime(detecting.time([&] { status = pipeline->run(points, detections); }));
    for (const StageTime& stage : detections.stage_times) {
      benchmark::Counter& counter = state.counters[std::string(stage.name)];
      counter = {counter.value + stage.seconds * 1e3, benchmark::Counter::kAvgIterations};
    }
  }
  if (!status.ok()) return state.SkipWithError(status.message().c_str());
  state.counters["x_sort"] = detecting.median() / sorting.median();
}

void pipeline_simulated(benchmark::State& state) {
  time_against_sort(state, io::simulate_street_scan().view());
}

void pipeline_kitti(benchmark::State& state, const std::filesystem::path& path) {
  const Result<io::PointCloud> cloud = io::read_cloud(path);
  if (!cloud.ok()) return state.SkipWithError(cloud.status().message().c_str());
  time_against_sort(state, cloud->view());
}

void configure_pipeline(benchmark::internal::Benchmark* bench) {
  bench->UseManualTime()->Unit(benchmark::kMillisecond);
}

bool register_kitti_scans() {
  if (test::test_data_folder().empty()) return false;
  for (const std::string frame : {"000001", "000008", "000021"}) {
    const auto path = test::test_data_folder() / "data/kitti/velodyne" / (frame + ".bin");
    configure_pipeline(
        benchmark::RegisterBenchmark(("pipeline_kitti/" + frame).c_str(), pipeline_kitti, path));
  }
  return true;
}

BENCHMARK(pipeline_simulated)->Apply(configure_pipeline);
[[maybe_unused]] const bool kitti_scans_are_registered = register_kitti_scans();

}  // namespace
}  // namespace sightline
