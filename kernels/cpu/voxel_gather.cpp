#include "kernels/cpu/voxel_gather.hpp"

#include <algorithm>
#include <cstring>

#include "core/point_access.hpp"
#include "kernels/cpu/with_constant.hpp"

namespace sightline::cpu {
namespace {

constexpr int kBlock = 256;
constexpr std::int64_t kFloatBytes = sizeof(float);

// Serves blocks of points as records of adjacent floats: the caller's own if they are such, and
// otherwise converted ones.
class FloatRecords {
 public:
  explicit FloatRecords(const PointsView& points) : points_(points) {
    for (int field = 0; field < points.field_count; ++field) {
      in_place_ = in_place_ && points.fields[field].type == DataType::kFloat32 &&
                  points.fields[field].offset == points.fields[0].offset + field * kFloatBytes;
    }
  }

  std::int64_t step() const { return in_place_ ? points_.step : points_.field_count * kFloatBytes; }

  const char* read(std::int64_t first, int count) {
    if (in_place_) {
      return static_cast<const char*>(points_.data) + first * step() + points_.fields[0].offset;
    }
    const int width = points_.field_count;
    for (int field = 0; field < width; ++field) {
      float column[kBlock];
      read_point_field(points_, field, first, count, column);
      for (int i = 0; i < count; ++i) converted_[i * width + field] = column[i];
    }
    return reinterpret_cast<const char*>(converted_);
  }

 private:
  const PointsView& points_;
  bool in_place_ = true;
  float converted_[kBlock * kMaxPointFields];
};

// Calls put(row, point, record) for each point that has a voxel. A voxel's row is zeroed just
// before its first point arrives, so the output passes through the cache once.
template <class Put>
void for_each_kept_point(const PointsView& points, const std::int32_t* voxels, float* rows,
                         std::int64_t row_size, const Put& put) {
  FloatRecords source(points);
  const std::int64_t step = source.step();
  std::int32_t zeroed = 0;
  for (std::int64_t first = 0; first < points.count; first += kBlock) {
    const auto count = static_cast<int>(std::min<std::int64_t>(kBlock, points.count - first));
    std::int32_t last = -1;
    for (int i = 0; i < count; ++i) last = std::max(last, voxels[first + i]);
    if (last < 0) continue;
    if (last >= zeroed) {
      std::fill(rows + zeroed * row_size, rows + (last + 1) * row_size, 0.0F);
      zeroed = last + 1;
    }
    const char* const records = source.read(first, count);
    for (int i = 0; i < count; ++i) {
      const std::int32_t voxel = voxels[first + i];
      if (voxel >= 0) put(rows + voxel * row_size, first + i, records + i * step);
    }
  }
}

}  // namespace

void gather_padded(const PointsView& points, const PointPlaces& places, int max_points,
                   float* values) {
  with_constant<3, 4, 5>(points.field_count, [&](auto width) {
    for_each_kept_point(
        points, places.voxels, values, max_points * width,
        [width, ranks = places.ranks](float* row, std::int64_t point, const char* record) {
          std::memcpy(row + ranks[point] * width, record, width * kFloatBytes);
        });
  });
}

void gather_means(const PointsView& points, const PointPlaces& places, float* means) {
  with_constant<3, 4, 5>(points.field_count, [&](auto width) {
    const auto add = [width](float* sums, std::int64_t /*point*/, const char* record) {
      float values[kMaxPointFields];
      std::memcpy(values, record, width * kFloatBytes);
      for (std::int64_t field = 0; field < width; ++field) sums[field] += values[field];
    };
    for_each_kept_point(points, places.voxels, means, width, add);
    for (std::int64_t voxel = 0; voxel < places.voxel_count; ++voxel) {
      const auto count = static_cast<float>(places.counts[voxel]);
      for (std::int64_t field = 0; field < width; ++field) means[voxel * width + field] /= count;
    }
  });
}

}  // namespace sightline::cpu
