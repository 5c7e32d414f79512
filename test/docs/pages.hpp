// What each page's C++ blocks take for granted: the reader's own arrays, files and objects. The
// namespace of docs/your-own-model.md is your_own_model_md. Each block gets a new Page.
#pragma once

#include <array>
#include <cstdint>
#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include "sightline/conversions.hpp"
#include "sightline/device_buffer.hpp"
#include "sightline/head_decoder.hpp"
#include "sightline/io/simulated_scan.hpp"
#include "sightline/iou.hpp"
#include "sightline/mask.hpp"
#include "sightline/onnx.hpp"
#include "sightline/ops.hpp"
#include "sightline/pipeline.hpp"
#include "test/docs/block_test.hpp"
#include "test/onnx/toy_detector.hpp"
#include "test/support/status_matchers.hpp"

namespace manual {

using sightline::test::value_of;

inline sightline::Pipeline shipped_pipeline(const std::string& name) {
  const auto config = value_of(sightline::load_config("configs/" + name + ".yaml"));
  return value_of(sightline::Pipeline::create(config));
}

inline void write_file(const std::filesystem::path& path, const std::string& content) {
  std::ofstream(path, std::ios::binary) << content;
}

struct WithScan : Page {
  sightline::io::SimulatedScan scan = sightline::io::simulate_street_scan();
  sightline::PointsView points = scan.view();
  const float* xyzi = scan.points.data();
  std::int64_t count = points.count;
  sightline::Detections detections;
};

struct WithOneCar : Page {
  WithOneCar() {
    detections.boxes = {box};
    detections.scores = {0.9F};
    detections.labels = {0};
    detections.candidate_indices = {0};
  }

  sightline::Box box{10, 2, -1, 4, 2, 1.5F, 0.3F};
  std::vector<std::string> classes{"Car"};
  sightline::Detections detections;
};

namespace readme_md {
using Page = WithScan;
}

namespace conversions_md {
struct Page : WithOneCar {
  float vx = 5, vy = 0;
  sightline::Pose global_from_ego{{400, 1100, 0}, {0, 0, 0, 1}};
  sightline::Pose ego_from_lidar{{0.9, 0, 1.8}, {1, 0, 0, 0}};
  std::array<double, 12> p2{700, 0, 600, 0, 0, 700, 180, 0, 0, 0, 1, 0};
  std::array<double, 9> r0_rect{1, 0, 0, 0, 1, 0, 0, 0, 1};
  std::array<double, 12> tr_velo_to_cam{0, -1, 0, 0, 0, 0, -1, 0, 1, 0, 0, 0};
};
}  // namespace conversions_md

namespace cuda_md {
struct Page : manual::Page {
  static constexpr bool kRuns = false;  // It takes an engine's output on a GPU.

  void* stream = nullptr;
  sightline::PipelineConfig config;
  sightline::HeadTensors tensors;
  sightline::Detections detections;
};
}  // namespace cuda_md

namespace file_formats_md {
struct Page : WithScan {
  Page() { write_file("000008.bin", sightline::test::bytes_of(scan.points)); }

  sightline::Pipeline pipeline = shipped_pipeline("geometric");
};
}  // namespace file_formats_md

namespace geometric_head_md {
using Page = WithScan;
}

namespace networks_md {

/// Gives the toy detector's maps, all zero.
class Engine {
 public:
  struct Map {
    std::string name;
    const void* data;
    sightline::Dims shape;
  };

  bool enqueue(const sightline::ConstTensorView& features, const sightline::ConstTensorView& coords,
               void* /*stream*/) const {
    return features.shape == sightline::Dims{1, 2, 7} && coords.shape == sightline::Dims{1, 3};
  }
  std::string last_error() const { return "the input is not one pillar"; }
  std::vector<Map> outputs() const {
    return {{"heat", zeros_.data(), {1, 2, 4}},
            {"z", zeros_.data(), {1, 2, 4}},
            {"size", zeros_.data(), {3, 2, 4}},
            {"yaw", zeros_.data(), {2, 2, 4}}};
  }

 private:
  std::array<sightline::Float16, 24> zeros_{};
};

struct Page : manual::Page {
  static bool build_lacks_a_part() { return sightline::onnx_runtime_version().empty(); }

  Page() {
    write_file("encoder.onnx", sightline::test::toy_encoder());
    write_file("backbone.onnx", sightline::test::toy_backbone());
  }

  std::array<float, 4> point{4, 2, 1, 0.9F};
  sightline::Frame frame = sightline::PointsView::from_floats(point.data(), 1, 4);
  sightline::Pipeline pipeline = value_of(
      sightline::Pipeline::create(value_of(sightline::parse_config(sightline::test::kToyConfig))));
  sightline::Detections detections;
};

}  // namespace networks_md

namespace nms_md {
struct Page : manual::Page {
  std::int64_t count = 2;
  float data[14] = {0, 0, 0, 4, 2, 1, 0, 1, 0, 0, 4, 2, 1, 0};
  float scores[2] = {0.8F, 0.9F};
};
}  // namespace nms_md

namespace operators_md {
struct Page : manual::Page {
  std::int64_t rows = 2, columns = 2;
  bool occupied[4] = {true, false, false, true};
  float heights[4] = {1, 2, 3, 4};
  float masked[4] = {};
  float zero = 0;
  sightline::Context context;
};
}  // namespace operators_md

namespace preprocessing_md {
struct Page : WithScan {
  static sightline::Candidates your_network(const sightline::ConstTensorView& features,
                                            const sightline::ConstTensorView& coords) {
    EXPECT_GT(coords.shape[0], 0);
    EXPECT_EQ(features.shape, sightline::Dims({coords.shape[0], 20, 11}));
    return {{{10, 2, -1, 4, 2, 1.5F, 0}}, {0.9F}, {0}};
  }

  std::int64_t stamp_ns = 1'000'000'000;
  double x = 400, y = 1100, z = 2, qw = 1, qx = 0, qy = 0, qz = 0;
  sightline::Pipeline pipeline = shipped_pipeline("pillars_nuscenes_input");
};
}  // namespace preprocessing_md

namespace results_md {
struct Page : WithOneCar {
  Page() {
    std::filesystem::create_directories("training/calib");
    write_file("training/calib/000008.txt",
               "P2: 700 0 600 0 0 700 180 0 0 0 1 0\nR0_rect: 1 0 0 0 1 0 0 0 1\n"
               "Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n");
  }
};
}  // namespace results_md

namespace voxels_md {
/// As the page's first block leaves things.
struct Page : WithScan {
  Page() {
    status = voxelizer->run(points, voxels);
    encoded = {my_allocator(voxels.size() * 64), {voxels.size(), 64}};
  }
  float* my_allocator(std::int64_t floats) { return arrays.emplace_back(floats).data(); }

  sightline::VoxelOptions options;
  sightline::Result<sightline::Voxelizer> voxelizer = sightline::Voxelizer::create(options);
  sightline::Voxels voxels;
  std::vector<std::vector<float>> arrays;
  sightline::ConstTensorView encoded;
};
}  // namespace voxels_md

namespace your_own_model_md {
struct Page : manual::Page {
  std::vector<float> zeros = std::vector<float>(std::size_t{248} * 216 * 42);
  const float *scores = zeros.data(), *boxes = zeros.data(), *directions = zeros.data();
  sightline::Pipeline pipeline = shipped_pipeline("pointpillars_kitti");
  sightline::Detections detections;
};
}  // namespace your_own_model_md

}  // namespace manual
