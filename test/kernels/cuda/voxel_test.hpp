// What the tests of voxels, pillars and clouds on a device share.
#pragma once

#include <memory>

#include "sightline/pipeline.hpp"
#include "test/kernels/cuda/cuda_test.hpp"
#include "test/support/head_frames.hpp"
#include "test/voxel/voxel_checks.hpp"
#include "voxel/staging.hpp"

namespace sightline::test {

/// 20 by 12 pillars, with caps that a few hundred points reach.
inline const VoxelOptions kSmallPillars{{0, -3, -3, 10, 3, 1}, {0.5F, 0.5F, 4}, 3, 150};

/// Returns the same tensors for every frame, and keeps the views that it was given.
struct FixedNetwork final : Network {
  bool takes_host_input() const override { return on_host; }
  Status run(const PreparedFrame& input, const Context& /*context*/,
             HeadTensors& outputs) override {
    points = input.points;
    features = input.pillar_features;
    coords = input.coords;
    if (outputs.empty()) outputs.swap(tensors);
    return {};
  }

  bool on_host = false;
  HeadTensors tensors;
  PointsView points;
  ConstTensorView features;
  ConstTensorView coords;
};

class CudaVoxelTest : public CudaTest {
 protected:
  CudaVoxelTest() {
    config.classes = {"car", "person", "bicycle"};
    config.voxels = kSmallPillars;
    config.pillar_features.emplace();
    config.head.type = HeadType::kAnchor;
    config.head.anchor = anchor_options(AnchorConvention::kOpenPcdet, 10, 6);
    config.head.anchor.range = kSmallPillars.range;
    config.head.anchor.voxel_size = kSmallPillars.voxel_size;
    config.head.anchor.stride = 1;
    config.head.score_threshold = 0.1F;
    config.nms.emplace_back();
    config.capacity.points = 2000;
  }

  /// The copy ends with the last field, so a read beyond that is caught.
  PointsView uploaded(PointsView points) {
    points.data =
        on_device({static_cast<const std::uint8_t*>(points.data), {bytes_of(points)}}).data;
    points.device = cuda.device();
    return points;
  }

  /// The elements of a dense tensor on either side.
  template <class T>
  std::vector<T> fetched(ConstTensorView view) const {
    Scratch<std::byte> memory;
    EXPECT_OK(bring_to_host(cuda, view, memory));
    return elements<T>(view);
  }
  Ints bits(const ConstTensorView& floats) const { return fetched<std::int32_t>(floats); }

  std::shared_ptr<FixedNetwork> make_network(bool on_host) {
    frame_ = std::make_unique<HeadFrame>(config.head.anchor);
    frame_->randomize(1, -2);
    auto network = std::make_shared<FixedNetwork>();
    network->on_host = on_host;
    network->tensors = frame_->tensors();
    if (!on_host) {
      for (NamedTensor& named : network->tensors) named.tensor = on_device(named.tensor);
    }
    return network;
  }

  PipelineConfig config;

 private:
  std::unique_ptr<HeadFrame> frame_;
};

}  // namespace sightline::test
