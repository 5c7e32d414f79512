// A plain reference voxelizer, and results in a form that tests can compare.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "sightline/voxels.hpp"

namespace sightline::test {

using Floats = std::vector<float>;
using Ints = std::vector<std::int32_t>;

/// The elements of a dense host tensor.
template <class T>
std::vector<T> elements(const ConstTensorView& view) {
  const auto* const first = static_cast<const T*>(view.data);
  return {first, first + element_count(view.shape)};
}

PointsView cloud_of(const Floats& values, int values_per_point = 3);

struct PlainVoxels {
  Floats values;
  Ints coords;
  Ints counts;
  Ints point_voxels;
  /// In the order of DroppedPoints.
  std::array<std::int64_t, 4> dropped{};
};

PlainVoxels plain(const Voxels& voxels);

/// With a new Voxelizer; a failure ends the test.
Voxels voxelize(const VoxelOptions& options, const PointsView& points, const Context& context = {});

/// Finds cells by subtracting, dividing and calling ops::floor, and numbers them in a std::map.
PlainVoxels reference_voxels(const VoxelOptions& options, const Floats& points, int width);

/// Compares values by their bits.
void expect_same(const PlainVoxels& got, const PlainVoxels& expected);

/// Points in and a little around the range: runs in one place, jumps, returns to earlier points,
/// coordinates on and next to cell borders, and some that are huge or not finite.
Floats random_cloud(const VoxelOptions& options, int points, int width, std::uint64_t seed);

/// A recorded scan, and the number of voxels that mmcv finds in it.
struct RecordedVoxels {
  std::string name;
  std::filesystem::path cloud;
  VoxelOptions options;
  std::int64_t voxels = 0;
};

/// Those in the test data.
std::vector<RecordedVoxels> recorded_voxel_cases();

}  // namespace sightline::test
