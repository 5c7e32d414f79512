// Reading recorded point clouds. docs/file-formats.md describes the formats.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "sightline/points.hpp"
#include "sightline/status.hpp"

namespace sightline::io {

/// A file with more points is refused before it is read.
inline constexpr std::int64_t kMaxCloudPoints = 50'000'000;

struct CloudOptions {
  /// The float32 values that a point of a plain .bin file has, 3 to kMaxPointFields. A file that
  /// states its own layout, as .pcd.bin does with five, ignores this.
  int values_per_point = 4;
};

/// Owns points on the host, with the values that the file holds: none is scaled or dropped.
struct PointCloud {
  /// "x", "y", "z", then "intensity" if there is one, then any others.
  std::vector<std::string> fields;
  /// Row-major [size(), fields.size()].
  std::vector<float> values;

  std::int64_t size() const {
    return fields.empty() ? 0 : static_cast<std::int64_t>(values.size() / fields.size());
  }
  /// Valid while `values` is.
  PointsView view() const {
    return PointsView::from_floats(values.data(), size(), static_cast<int>(fields.size()));
  }
};

/// Reads a KITTI .bin or a nuScenes .pcd.bin file, chosen by the end of its name. An empty file
/// is a cloud without points. A failure's message starts with the path.
Result<PointCloud> read_cloud(const std::filesystem::path& path, const CloudOptions& options = {});

}  // namespace sightline::io
