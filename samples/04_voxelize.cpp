// Prepares a PointPillars network's input: points to pillars to features. From the repository's
// root:
//
//     build/bin/04_voxelize [CLOUD.bin]
#include <cinttypes>
#include <cstdio>

#include "sightline/io/cloud.hpp"
#include "sightline/io/simulated_scan.hpp"
#include "sightline/pillars.hpp"
#include "sightline/voxels.hpp"

namespace {

sightline::Status prepare_input(const sightline::PointsView& points) {
  // Once, at start-up. These are the values that the network was trained with.
  sightline::VoxelOptions grid;
  grid.range = {0, -39.68F, -3, 69.12F, 39.68F, 1};
  grid.voxel_size = {0.16F, 0.16F, 4};
  grid.max_points = 32;
  grid.max_voxels = 40000;
  auto voxelizer = sightline::Voxelizer::create(grid);
  if (!voxelizer.ok()) return voxelizer.status();
  auto stage = sightline::PillarStage::create(
      {sightline::pillar_features(sightline::PillarPreset::kOpenPcdet)});
  if (!stage.ok()) return stage.status();
  sightline::Voxels pillars;

  // For each frame. Reuse all three objects: they keep their memory.
  sightline::ConstTensorView features;
  sightline::Status status = voxelizer->run(points, pillars);
  if (status.ok()) status = stage->run(pillars, features);
  if (!status.ok()) return status;

  // The encoder reads `features`. A PillarScatter puts its output at pillars.coords().
  const sightline::DroppedPoints& dropped = pillars.dropped();
  std::printf("%" PRId64 " points make pillars %s and features %s\n", points.count,
              to_string(pillars.values().shape).c_str(), to_string(features.shape).c_str());
  std::printf("dropped: %" PRId64 " not finite, %" PRId64 " out of range, %" PRId64
              " over max_voxels, %" PRId64 " over max_points\n",
              dropped.non_finite, dropped.out_of_range, dropped.over_max_voxels,
              dropped.over_max_points);
  return {};
}

sightline::Status prepare_file(const char* path) {
  const auto cloud = sightline::io::read_cloud(path);
  return cloud.ok() ? prepare_input(cloud->view()) : cloud.status();
}

}  // namespace

int main(int argc, char** argv) {
  const sightline::Status status =
      argc > 1 ? prepare_file(argv[1])
               : prepare_input(sightline::io::simulate_street_scan().view());
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.message().c_str());
  return status.ok() ? 0 : 1;
}
