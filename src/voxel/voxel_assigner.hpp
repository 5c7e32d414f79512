// Decides which points of a frame lie in which voxels, and in which of their slots.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/scratch.hpp"
#include "kernels/cpu/voxel_gather.hpp"
#include "kernels/cpu/voxel_table.hpp"
#include "sightline/voxels.hpp"

namespace sightline {

/// The memory behind a VoxelAssignment.
struct AssignmentArrays {
  Scratch<std::int32_t> coords;
  Scratch<std::int32_t> counts;
  Scratch<std::int32_t> point_voxels;

  /// Throws std::bad_alloc.
  void reserve(std::int64_t points, std::int64_t voxels);
  VoxelAssignment view(std::int64_t points, std::int64_t voxels) const;
};

/// Makes room in steps of at least half, so that rising sizes settle soon. Throws std::bad_alloc.
template <class T>
void grow(Scratch<T>& array, std::int64_t count) {
  if (count > array.capacity()) array.reserve(std::max(count, array.capacity() * 3 / 2));
}

class VoxelAssigner {
 public:
  /// Throws std::bad_alloc.
  VoxelAssigner(const VoxelOptions& options, const VoxelGrid& grid)
      : options_(options), grid_(grid), table_(grid) {}

  const VoxelOptions& options() const { return options_; }
  std::int64_t most_voxels(std::int64_t points) const;

  /// Throws std::bad_alloc.
  void reserve(std::int64_t points);

  /// The points are checked, and both this object and `arrays` have room for them.
  VoxelAssignment run(const PointsView& points, AssignmentArrays& arrays);

  /// Of the last run, which gave `assignment`.
  cpu::PointPlaces places(const VoxelAssignment& assignment) const;

 private:
  void fill_slots(std::int64_t first, AssignmentArrays& arrays);

  VoxelOptions options_;
  VoxelGrid grid_;
  cpu::KeyBlock block_{};
  cpu::VoxelTable table_;
  Scratch<cpu::KeptPoint> kept_;
  std::int64_t kept_count_ = 0;
};

}  // namespace sightline
