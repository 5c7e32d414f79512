// A real-time loop over a lidar driver's buffer. All memory is taken at start-up, the points are
// read where they lie, and a frame that is too large costs only that frame: the tracks outlast it.
//
//     05_realtime_loop configs/geometric.yaml
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <string>
#include <vector>

#include "sightline/io/simulated_scan.hpp"
#include "sightline/pipeline.hpp"
#include "sightline/ros_clouds.hpp"

namespace sl = sightline;

constexpr std::int64_t kMaxPoints = 131'072;  // 64 beams, 2,048 columns.
constexpr std::int64_t kPeriodNs = 100'000'000;
constexpr int kFrames = 100;
constexpr int kOversizedFrame = 40;

/// Stands in for sensor_msgs::msg::PointCloud2, with the members that view_cloud() reads.
struct PointCloud2 {
  struct Field {
    std::string name;
    std::uint32_t offset;
    std::uint8_t datatype;
  };
  struct {
    struct {
      std::int32_t sec = 0;
      std::uint32_t nanosec = 0;
    } stamp;
  } header;
  // Each record has three floats, a gap, an intensity of one byte and more padding.
  std::vector<Field> fields{{"x", 0, 7}, {"y", 4, 7}, {"z", 8, 7}, {"intensity", 16, 2}};
  std::uint32_t height = 1, width = 0, point_step = 32, row_step = 0;
  bool is_bigendian = false;
  std::vector<std::uint8_t> data;
};

/// Stands in for the driver: a message with this many turns of a simulated lidar.
PointCloud2 make_message(int turns) {
  const std::vector<float> xyzi = sl::io::simulate_street_scan().points;
  PointCloud2 message;
  message.width = static_cast<std::uint32_t>(turns * xyzi.size() / 4);
  message.row_step = message.width * message.point_step;
  message.data.resize(message.row_step);
  for (std::size_t index = 0; index < message.width; ++index) {
    const float* point = &xyzi[index * 4 % xyzi.size()];
    std::uint8_t* record = &message.data[index * message.point_step];
    std::memcpy(record, point, 3 * sizeof(float));
    record[message.fields[3].offset] = static_cast<std::uint8_t>(point[3] * 255);
  }
  return message;
}

void print_percentiles(std::vector<double>& latencies) {
  if (latencies.empty()) return;
  std::sort(latencies.begin(), latencies.end());
  std::cout.precision(3);
  std::cout << "latency: p50 " << latencies[latencies.size() / 2] << " ms, p90 "
            << latencies[latencies.size() * 90 / 100] << " ms, p99 "
            << latencies[latencies.size() * 99 / 100] << " ms\n";
}

sl::Status run(const char* config_path) {
  // Start-up. The tracker and the capacity may also stand in the YAML file.
  auto config = sl::load_config(config_path);
  if (!config.ok()) return config.status();
  if (!config->tracker) config->tracker.emplace();
  config->capacity.points = kMaxPoints;
  config->capacity.growth = sl::Growth::kFixed;
  auto pipeline = sl::Pipeline::create(*config);
  if (!pipeline.ok()) return pipeline.status();
  auto detections = pipeline->make_detections();
  if (!detections.ok()) return detections.status();

  const PointCloud2 scan = make_message(1);
  const PointCloud2 oversized = make_message(2);
  std::vector<double> latencies;
  latencies.reserve(kFrames);

  // The loop. A frame that succeeds allocates nothing.
  for (int frame = 0; frame < kFrames; ++frame) {
    const PointCloud2& message = frame == kOversizedFrame ? oversized : scan;
    auto cloud = sl::view_cloud(message);
    if (!cloud.ok()) return cloud.status();
    // A driver's message brings its own stamp. On a vehicle, also set cloud->world_from_sensor.
    cloud->stamp_ns = frame * kPeriodNs;
    const auto start = std::chrono::steady_clock::now();
    sl::Status status = pipeline->run(*cloud, *detections);
    const auto latency = std::chrono::steady_clock::now() - start;

    if (status.code() == sl::StatusCode::kCapacityExceeded) {
      // The detections are empty, and the pipeline is ready for the next frame.
      std::cerr << "frame " << frame << " skipped: " << status.message() << '\n';
      continue;
    }
    if (!status.ok()) return status;
    latencies.push_back(std::chrono::duration<double, std::milli>(latency).count());
  }

  std::cout << latencies.size() << " of " << kFrames << " frames done, the last with "
            << detections->size() << " boxes\n";
  print_percentiles(latencies);
  const std::vector<std::int64_t>& ages = detections->find_extra("age")->integers;
  std::cout << std::count(ages.begin(), ages.end(), kFrames - 1)
            << " boxes have kept their track_id from the start\n";
  return {};
}

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " CONFIG\n";
    return 2;
  }
  const sl::Status status = run(argv[1]);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
