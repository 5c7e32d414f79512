#include "voxel/voxel_assigner.hpp"

#include <limits>
#include <utility>

#include "core/point_positions.hpp"
#include "voxel/voxel_options.hpp"

namespace sightline {
namespace {

// Cuts each count to `most`, and returns their sum before and after.
std::pair<std::int32_t, std::int32_t> cap_counts(std::int32_t* counts, std::int32_t voxels,
                                                 std::int32_t most) {
  std::int32_t arrived = 0;
  std::int32_t kept = 0;
  for (std::int32_t voxel = 0; voxel < voxels; ++voxel) {
    arrived += counts[voxel];
    counts[voxel] = std::min(counts[voxel], most);
    kept += counts[voxel];
  }
  return {arrived, kept};
}

std::int32_t point_cap(const VoxelOptions& options) {
  return options.form == VoxelForm::kDynamic ? std::numeric_limits<std::int32_t>::max()
                                             : options.max_points;
}

}  // namespace

void AssignmentArrays::reserve(std::int64_t points, std::int64_t voxels) {
  grow(coords, 3 * voxels);
  grow(counts, voxels);
  grow(point_voxels, points);
}

VoxelAssignment AssignmentArrays::view(std::int64_t points, std::int64_t voxels) const {
  return {voxels,
          {coords.data(), {voxels, 3}},
          {counts.data(), {voxels}},
          {point_voxels.data(), {points}},
          {}};
}

std::int64_t VoxelAssigner::most_voxels(std::int64_t points) const {
  return sightline::most_voxels(options_, grid_, points);
}

void VoxelAssigner::reserve(std::int64_t points) {
  table_.reserve(most_voxels(points));
  ranks_.reserve(points);
}

VoxelAssignment VoxelAssigner::run(const PointsView& points, AssignmentArrays& arrays) {
  if (points.count == 0) return arrays.view(0, 0);
  table_.start(most_voxels(points.count), table_.size() > 0 ? table_.size() : points.count / 4);
  std::int64_t keyless = 0;
  std::int64_t non_finite = 0;
  for (std::int64_t first = 0; first < points.count; first += cpu::KeyBlock::kSize) {
    const auto count =
        static_cast<int>(std::min<std::int64_t>(cpu::KeyBlock::kSize, points.count - first));
    read_point_positions(points, first, count, block_.x, block_.y, block_.z);
    const cpu::Keyless found = cpu::find_voxel_keys(grid_, count, block_);
    keyless += found.all;
    non_finite += found.non_finite;
    const std::int32_t first_new = table_.size();
    table_.number(block_, count, Lookahead(points, first + count, count),
                  arrays.point_voxels.data() + first);
    std::fill(arrays.counts.data() + first_new, arrays.counts.data() + table_.size(), 0);
    if (found.all < count) rank_points(first, count, arrays);
  }
  table_.write_coords(arrays.coords.data());
  const auto [arrived, kept] = cap_counts(arrays.counts.data(), table_.size(), point_cap(options_));

  VoxelAssignment assignment = arrays.view(points.count, table_.size());
  assignment.dropped = {non_finite, keyless - non_finite, points.count - keyless - arrived,
                        arrived - kept};
  return assignment;
}

// Counts every point that reaches a voxel, and takes the voxel from those that come too late.
void VoxelAssigner::rank_points(std::int64_t first, int count, AssignmentArrays& arrays) {
  std::int32_t* const voxels = arrays.point_voxels.data() + first;
  std::int32_t* const ranks = ranks_.data() + first;
  std::int32_t* const counts = arrays.counts.data();
  const std::int32_t most = point_cap(options_);
  for (int i = 0; i < count; ++i) {
    const std::int32_t voxel = voxels[i];
    if (voxel < 0) continue;
    const std::int32_t rank = counts[voxel]++;
    ranks[i] = rank;
    voxels[i] = voxel | -static_cast<std::int32_t>(rank >= most);
  }
}

cpu::PointPlaces VoxelAssigner::places(const VoxelAssignment& assignment) const {
  return {static_cast<const std::int32_t*>(assignment.point_voxels.data), ranks_.data(),
          static_cast<const std::int32_t*>(assignment.counts.data), assignment.voxel_count};
}

}  // namespace sightline
