// The cost of motion correction on one thread. The time is that of preparing a scan with it, and
// "x_transform" divides that by the time of the same scan without its times. The target is 2.
#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "sightline/pipeline.hpp"
#include "test/bench/street_scans.hpp"
#include "test/bench/turns.hpp"

namespace sightline {
namespace {

constexpr std::int64_t kScanStamp = 1'700'000'000'000'000'000;

/// As a driver lays its records out. A time beyond the step lies in an array of its own.
struct DriverLayout {
  std::int64_t step;
  std::int64_t intensity;
  const char* time_name;
  PointField time;
};

struct DriverScan {
  DriverScan(const DriverLayout& layout, const io::SimulatedScan& scan) {
    const std::int64_t count = scan.view().count;
    const bool is_apart = layout.time.offset >= layout.step;
    const auto time_step =
        is_apart ? static_cast<std::int64_t>(size_of(layout.time.type)) : layout.step;
    bytes.resize(count * (layout.step + (is_apart ? time_step : 0)));
    std::byte* const first_time = &bytes[is_apart ? count * layout.step : layout.time.offset];
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(&bytes[i * layout.step], &scan.points[4 * i], 3 * sizeof(float));
      std::memcpy(&bytes[i * layout.step + layout.intensity], &scan.points[4 * i + 3], 4);
      const auto put = [&](auto time) {
        std::memcpy(first_time + i * time_step, &time, sizeof time);
      };
      const double seconds = 0.1 * static_cast<double>(i) / static_cast<double>(count);
      if (layout.time.type == DataType::kUint32) put(static_cast<std::uint32_t>(seconds * 1e9));
      if (layout.time.type == DataType::kFloat32) put(static_cast<float>(seconds - 0.1));
      if (layout.time.type == DataType::kFloat64) put(kScanStamp / 1e9 + seconds);
    }
    points = PointsView::from_records(bytes.data(), count, layout.step,
                                      {{0}, {4}, {8}, {layout.intensity}});
    times = PointTimes::from_field(points, layout.time_name, layout.time);
    times.data = first_time;
    times.step = time_step;
  }

  std::vector<std::byte> bytes;
  PointsView points;
  PointTimes times;
};

void correct_motion(benchmark::State& state, const DriverLayout& layout) {
  const std::string key = state.range(0) == 0 ? "preprocess" : "sensors.top";
  const Result<PipelineConfig> config =
      load_config(SIGHTLINE_SOURCE_DIR "/configs/geometric.yaml",
                  {key + ".model_from_sensor={translation: [1, 0, 0], rpy_degrees: [0, 0, 30]}"});
  if (!config.ok()) return state.SkipWithError(config.status().message().c_str());
  Pipeline pipeline = *Pipeline::create(*config);
  test::Rotation scans(
      [&](int /*seed*/) { return DriverScan(layout, test::street_scans().next()); });
  test::Turns corrected;
  test::Turns moved;
  Status status;
  const auto turn = [&](test::Turns& turns, bool has_times) {
    const DriverScan& scan = scans.next();
    Frame frame(scan.points, {kScanStamp});
    frame.twist = Twist{{20, 0, 0}, {0, 0, 0.5}};
    if (has_times) frame.times = scan.times;
    return turns.time([&] {
      if (status.ok()) status = pipeline.prepare(frame);
    });
  };
  while (status.ok() && state.KeepRunning()) {
    turn(moved, false);
    state.SetIterationTime(turn(corrected, true));
  }
  if (!status.ok()) return state.SkipWithError(status.message().c_str());
  state.counters["x_transform"] = corrected.median() / moved.median();
}

void alone_and_in_a_rig(benchmark::internal::Benchmark* bench) {
  bench->ArgName("rig")->DenseRange(0, 1)->UseManualTime()->Unit(benchmark::kMillisecond);
  bench->Iterations(std::int64_t{5} * test::kRotatedInputs);
}

constexpr DriverLayout kArrays{16, 12, "time", {16, DataType::kFloat32}};
constexpr DriverLayout kVelodyne{22, 12, "time", {18, DataType::kFloat32}};
constexpr DriverLayout kHesai{26, 12, "timestamp", {18, DataType::kFloat64}};
constexpr DriverLayout kOuster{48, 16, "t", {20, DataType::kUint32}};

BENCHMARK_CAPTURE(correct_motion, arrays, kArrays)->Apply(alone_and_in_a_rig);
BENCHMARK_CAPTURE(correct_motion, velodyne, kVelodyne)->Apply(alone_and_in_a_rig);
BENCHMARK_CAPTURE(correct_motion, hesai, kHesai)->Apply(alone_and_in_a_rig);
BENCHMARK_CAPTURE(correct_motion, ouster, kOuster)->Apply(alone_and_in_a_rig);

}  // namespace
}  // namespace sightline
