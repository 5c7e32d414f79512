#include "test/voxel/voxel_checks.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>
#include <map>
#include <random>
#include <sstream>

#include "sightline/ops.hpp"
#include "test/support/status_matchers.hpp"
#include "test/support/test_data.hpp"

namespace sightline::test {
namespace {

void check(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

Floats floored_positions(const VoxelOptions& options, const Floats& points, int width) {
  Floats positions;
  for (std::size_t first = 0; first < points.size(); first += width) {
    for (int axis = 0; axis < 3; ++axis) {
      positions.push_back((points[first + axis] - options.range[axis]) / options.voxel_size[axis]);
    }
  }
  const TensorView view(positions.data(), {static_cast<std::int64_t>(positions.size())});
  check(ops::floor(view, view));
  return positions;
}

void append_values(const VoxelOptions& options, const std::vector<const float*>& members, int width,
                   Floats& values) {
  if (options.form == VoxelForm::kPadded) {
    for (const float* point : members) values.insert(values.end(), point, point + width);
    values.resize(values.size() + (options.max_points - members.size()) * width);
  } else if (options.form == VoxelForm::kMean) {
    for (int field = 0; field < width; ++field) {
      float sum = 0;
      for (const float* point : members) sum += point[field];
      values.push_back(sum / static_cast<float>(members.size()));
    }
  }
}

}  // namespace

PointsView cloud_of(const Floats& values, int values_per_point) {
  return PointsView::from_floats(
      values.data(), static_cast<std::int64_t>(values.size()) / values_per_point, values_per_point);
}

PlainVoxels plain(const Voxels& voxels) {
  const DroppedPoints& lost = voxels.dropped();
  return {elements<float>(voxels.values()),
          elements<std::int32_t>(voxels.coords()),
          elements<std::int32_t>(voxels.counts()),
          elements<std::int32_t>(voxels.point_voxels()),
          {lost.non_finite, lost.out_of_range, lost.over_max_voxels, lost.over_max_points}};
}

Voxels voxelize(const VoxelOptions& options, const PointsView& points, const Context& context) {
  Voxels voxels;
  check(value_of(Voxelizer::create(options, context)).run(points, voxels));
  return voxels;
}

PlainVoxels reference_voxels(const VoxelOptions& options, const Floats& points, int width) {
  const std::array<int, 3> size = value_of(grid_size(options));
  const Floats cells = floored_positions(options, points, width);
  const bool capped = options.form != VoxelForm::kDynamic;
  PlainVoxels result;
  std::map<std::array<float, 3>, int> voxel_of;
  std::vector<std::vector<const float*>> members;
  const auto drop = [&](int cause) {
    ++result.dropped[cause];
    return -1;
  };
  const auto place = [&](const float* point, const std::array<float, 3>& cell) {
    if (!std::all_of(point, point + 3, [](float v) { return std::isfinite(v); })) return drop(0);
    for (int axis = 0; axis < 3; ++axis) {
      if (cell[axis] < 0 || cell[axis] >= static_cast<float>(size[axis])) return drop(1);
    }
    if (voxel_of.count(cell) == 0) {
      const auto next = static_cast<int>(members.size());
      if (capped && next == options.max_voxels) return drop(2);
      voxel_of[cell] = next;
      members.emplace_back();
      for (const int axis : {2, 1, 0}) result.coords.push_back(static_cast<int>(cell[axis]));
    }
    const int voxel = voxel_of[cell];
    if (capped && static_cast<int>(members[voxel].size()) == options.max_points) return drop(3);
    members[voxel].push_back(point);
    return voxel;
  };
  for (std::size_t i = 0; i < cells.size() / 3; ++i) {
    result.point_voxels.push_back(
        place(&points[i * width], {cells[3 * i], cells[3 * i + 1], cells[3 * i + 2]}));
  }
  for (const auto& voxel : members) {
    result.counts.push_back(static_cast<int>(voxel.size()));
    append_values(options, voxel, width, result.values);
  }
  return result;
}

void expect_same(const PlainVoxels& got, const PlainVoxels& expected) {
  EXPECT_EQ(got.coords, expected.coords);
  EXPECT_EQ(got.counts, expected.counts);
  EXPECT_EQ(got.point_voxels, expected.point_voxels);
  EXPECT_EQ(got.dropped, expected.dropped);
  ASSERT_EQ(got.values.size(), expected.values.size());
  if (got.values.empty()) return;
  EXPECT_EQ(std::memcmp(got.values.data(), expected.values.data(), 4 * got.values.size()), 0);
}

Floats random_cloud(const VoxelOptions& options, int points, int width, std::uint64_t seed) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const float odd[] = {std::nanf(""), kInfinity, -kInfinity, 1e30F, -3e38F, -0.0F, -1e-42F};
  std::mt19937_64 random(seed);
  const auto share = [&] { return std::uniform_real_distribution<float>(-0.05F, 1.05F)(random); };
  Floats cloud;
  for (int point = 0; point < points; ++point) {
    const auto kind = point == 0 ? 9 : random() % 10;
    const std::size_t like = kind < 3 ? point - 1 : random() % std::max(point, 1);
    for (int axis = 0; axis < 3; ++axis) {
      const float min = options.range[axis];
      const float size = options.voxel_size[axis];
      float value = min + share() * (options.range[axis + 3] - min);
      if (kind < 5) value = cloud[like * width + axis] + (share() - 0.5F) * size / 2;
      if (kind == 5 || kind == 6) value = min + std::round((value - min) / size) * size;
      if (kind == 6) value = std::nextafter(value, random() % 2 == 0 ? kInfinity : -kInfinity);
      cloud.push_back(random() % 100 == 0 ? odd[random() % std::size(odd)] : value);
    }
    for (int field = 3; field < width; ++field) cloud.push_back(share());
  }
  return cloud;
}

std::vector<RecordedVoxels> recorded_voxel_cases() {
  std::ifstream table(test_data_folder() / "cases/voxels/cases.csv");
  std::string line;
  std::getline(table, line);
  std::vector<RecordedVoxels> cases;
  while (std::getline(table, line)) {
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream row(line);
    RecordedVoxels& next = cases.emplace_back();
    std::string path;
    int width = 0;
    row >> next.name >> path >> width;
    for (float& limit : next.options.range) row >> limit;
    for (float& size : next.options.voxel_size) row >> size;
    row >> next.options.max_points >> next.options.max_voxels >> next.voxels;
    next.cloud = test_data_folder() / "data" / path;
  }
  return cases;
}

}  // namespace sightline::test
