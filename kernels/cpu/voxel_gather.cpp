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

  // The most points that one read() serves.
  std::int64_t reach() const { return in_place_ ? points_.count : kBlock; }

  const char* read(std::int64_t first) {
    if (in_place_) {
      return static_cast<const char*>(points_.data) + first * step() + points_.fields[0].offset;
    }
    const std::int64_t count = std::min(reach(), points_.count - first);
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

// Calls put(row, slot, record) for each kept point. Rows are zeroed a few at a time, just before
// their first points arrive, so that the output passes through the cache once.
template <class Put>
void for_each_kept_point(const PointsView& points, const PointPlaces& places, float* rows,
                         std::int64_t row_size, const Put& put) {
  FloatRecords source(points);
  const std::int64_t step = source.step();
  const std::int64_t rows_at_once = 1 + 2048 / row_size;
  const std::int32_t* const voxels = places.voxels;
  const KeptPoint* const end = places.kept + places.kept_count;
  std::int64_t zeroed = 0;
  for (const KeptPoint* kept = places.kept; kept != end;) {
    const std::int64_t first = kept->point;
    const std::int64_t beyond = first + source.reach();
    const char* const records = source.read(first);
    for (; kept != end && kept->point < beyond; ++kept) {
      const std::int64_t voxel = voxels[kept->point];
      if (voxel == zeroed) {
        zeroed = std::min(voxel + rows_at_once, places.voxel_count);
        std::fill(rows + voxel * row_size, rows + zeroed * row_size, 0.0F);
      }
      put(rows + voxel * row_size, kept->slot, records + (kept->point - first) * step);
    }
  }
}

}  // namespace

void gather_padded(const PointsView& points, const PointPlaces& places, int max_points,
                   float* values) {
  with_constant<3, 4, 5>(points.field_count, [&](auto width) {
    for_each_kept_point(points, places, values, max_points * width,
                        [width](float* row, std::int64_t slot, const char* record) {
                          std::memcpy(row + slot * width, record, width * kFloatBytes);
                        });
  });
}

void gather_means(const PointsView& points, const PointPlaces& places, float* means) {
  with_constant<3, 4, 5>(points.field_count, [&](auto width) {
    const auto add = [width](float* sums, std::int64_t /*slot*/, const char* record) {
      float values[kMaxPointFields];
      std::memcpy(values, record, width * kFloatBytes);
      for (std::int64_t field = 0; field < width; ++field) sums[field] += values[field];
    };
    for_each_kept_point(points, places, means, width, add);
    for (std::int64_t voxel = 0; voxel < places.voxel_count; ++voxel) {
      const auto count = static_cast<float>(places.counts[voxel]);
      for (std::int64_t field = 0; field < width; ++field) means[voxel * width + field] /= count;
    }
  });
}

}  // namespace sightline::cpu
