#include "voxel/voxel_assigner.hpp"

#include <algorithm>

#include "core/point_positions.hpp"
#include "voxel/staging.hpp"
#include "voxel/voxel_options.hpp"

namespace sightline {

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
  kept_.reserve(points);
}

VoxelAssignment VoxelAssigner::run(const PointsView& points, AssignmentArrays& arrays) {
  kept_count_ = 0;
  if (points.count == 0) return arrays.view(0, 0);
  table_.start(most_voxels(points.count), points.count);
  std::int32_t* const counts = arrays.counts.data();
  std::int64_t non_finite = 0;
  std::int64_t on_grid = 0;
  std::int64_t in_voxels = 0;
  for (std::int64_t first = 0; first < points.count; first += cpu::KeyBlock::kSize) {
    block_.count =
        static_cast<int>(std::min<std::int64_t>(cpu::KeyBlock::kSize, points.count - first));
    std::fill_n(arrays.point_voxels.data() + first, block_.count, -1);
    read_point_positions(points, first, block_.count, block_.x, block_.y, block_.z);
    non_finite +=
        cpu::find_voxel_keys(grid_, Lookahead(points, first + block_.count, block_.count), block_);
    on_grid += block_.count;

    const std::int32_t first_new = table_.size();
    table_.number(block_);
    in_voxels += block_.count;
    std::fill(counts + first_new, counts + table_.size(), 0);
    fill_slots(first, arrays);
  }
  table_.write_coords(arrays.coords.data());
  std::transform(
      counts, counts + table_.size(), counts,
      [most = point_cap(options_)](std::int32_t count) { return std::min(count, most); });

  VoxelAssignment assignment = arrays.view(points.count, table_.size());
  assignment.dropped = {non_finite, points.count - on_grid - non_finite, on_grid - in_voxels,
                        in_voxels - kept_count_};
  return assignment;
}

// Counts every point of the block that has a voxel, and keeps those that find a free slot.
void VoxelAssigner::fill_slots(std::int64_t first, AssignmentArrays& arrays) {
  std::int32_t* const point_voxels = arrays.point_voxels.data();
  std::int32_t* const counts = arrays.counts.data();
  cpu::KeptPoint* kept = kept_.data() + kept_count_;
  const std::int32_t most = point_cap(options_);
  for (int i = 0, count = block_.count; i < count; ++i) {
    const std::int32_t voxel = block_.voxels[i];
    const std::int32_t point = static_cast<std::int32_t>(first) + block_.points[i];
    const std::int32_t slot = counts[voxel]++;
    const auto fits = static_cast<std::int32_t>(slot < most);
    point_voxels[point] = voxel | (fits - 1);
    *kept = {point, slot};
    kept += fits;
  }
  kept_count_ = kept - kept_.data();
}

cpu::PointPlaces VoxelAssigner::places(const VoxelAssignment& assignment) const {
  return {kept_.data(), kept_count_, static_cast<const std::int32_t*>(assignment.point_voxels.data),
          static_cast<const std::int32_t*>(assignment.counts.data), assignment.voxel_count};
}

}  // namespace sightline
