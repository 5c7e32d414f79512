// Prepares a PointPillars network's input, stage by stage: points to pillars to features.
//
//     07_voxelize scan.bin
#include <iostream>

#include "sightline/io/cloud.hpp"
#include "sightline/pillars.hpp"
#include "sightline/voxels.hpp"

namespace sl = sightline;

sl::Status run(const char* cloud_path) {
  // Once, at start-up. These are the values that the network was trained with.
  sl::VoxelOptions grid;
  grid.range = {0, -39.68F, -3, 69.12F, 39.68F, 1};
  grid.voxel_size = {0.16F, 0.16F, 4};
  grid.max_points = 32;
  grid.max_voxels = 40000;
  auto voxelizer = sl::Voxelizer::create(grid);
  if (!voxelizer.ok()) return voxelizer.status();
  auto stage = sl::PillarStage::create({sl::pillar_features(sl::PillarPreset::kOpenPcdet)});
  if (!stage.ok()) return stage.status();
  sl::Voxels pillars;

  // For each frame. Reuse all three objects: they keep their memory.
  const auto cloud = sl::io::read_cloud(cloud_path);
  if (!cloud.ok()) return cloud.status();
  sl::ConstTensorView features;
  sl::Status status = voxelizer->run(cloud->view(), pillars);
  if (status.ok()) status = stage->run(pillars, features);
  if (!status.ok()) return status;

  // The encoder reads `features`. A PillarScatter puts its output at pillars.coords().
  const sl::DroppedPoints& dropped = pillars.dropped();
  std::cout << cloud->size() << " points make pillars " << to_string(pillars.values().shape)
            << " and features " << to_string(features.shape) << '\n'
            << "dropped: " << dropped.non_finite << " not finite, " << dropped.out_of_range
            << " out of range, " << dropped.over_max_voxels << " over max_voxels, "
            << dropped.over_max_points << " over max_points\n";
  return {};
}

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " CLOUD\n";
    return 2;
  }
  const sl::Status status = run(argv[1]);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
