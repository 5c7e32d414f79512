// Non-owning views of point clouds. Coordinates are metres, in a right-handed frame with z up.
//
// The types here are plain values, which threads may share while none changes them. A view's memory
// must stay unchanged while a call reads it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "sightline/export.hpp"
#include "sightline/frame_context.hpp"
#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

/// One value of a point: its byte offset within the point's record, and its type. It need not be
/// aligned. Values of any type are converted to float32 when they are read.
struct PointField {
  std::int64_t offset = 0;
  DataType type = DataType::kFloat32;
};

inline constexpr int kMaxPointFields = 16;

/// `count` records, `step` bytes apart, so that a PointCloud2 or PCL buffer goes in as it is.
/// The fields are listed in the order in which stages read them: x, y, z, then intensity if there
/// is one, then any others.
struct PointsView {
  const void* data = nullptr;
  std::int64_t count = 0;
  std::int64_t step = 0;
  std::array<PointField, kMaxPointFields> fields{};
  /// 3 to kMaxPointFields.
  int field_count = 0;
  Device device;

  /// A dense float32 [count, values_per_point] array on the host.
  SIGHTLINE_API static PointsView from_floats(const float* first, std::int64_t count,
                                              int values_per_point);

  /// Records on the host, such as `from_records(p, n, 32, {{0}, {4}, {8}, {16,
  /// DataType::kUint8}})`.
  SIGHTLINE_API static PointsView from_records(const void* first, std::int64_t count,
                                               std::int64_t step,
                                               std::initializer_list<PointField> fields);
};

/// Fails unless the view is on the host and has x, y and z, and every field lies in the record.
SIGHTLINE_API Status validate(const PointsView& points);

/// Whether drivers give a point's time this name, in any letter case: t, time, timestamp,
/// timestamps, time_stamp, offset_time, time_offset or point_time_offset. Of several such fields,
/// take the first.
SIGHTLINE_API bool is_time_field(std::string_view name);

/// When each point of a cloud was taken: a value for each, `step` bytes apart. They need not be
/// aligned. PointTimeOptions, in sensors.hpp, says how they are read.
struct PointTimes {
  /// Null if the points have no times.
  const void* data = nullptr;
  std::int64_t step = 0;
  DataType type = DataType::kFloat32;
  /// Settles whether they count from the scan's stamp or from the start of its clock, where both
  /// would fit, as in the first second of a simulation.
  bool likely_absolute = false;
  Device device = {};

  /// A field of the cloud's own records, with the name that its driver gave it. The caller sees to
  /// it that the field lies in the record.
  SIGHTLINE_API static PointTimes from_field(const PointsView& points, std::string_view name,
                                             PointField field);
};

/// How fast a frame moves, along its own axes, as in the twist of ROS' Odometry.
struct Twist {
  /// Metres a second, of its origin.
  std::array<double, 3> linear{0, 0, 0};
  /// Radians a second.
  std::array<double, 3> angular{0, 0, 0};
};

/// One scan.
struct Frame : FrameContext {
  PointsView points;
  /// With these, a Pipeline moves each point to where the sensor would have seen it at the stamp.
  PointTimes times;
  /// The motion for that. Unset, it is the one from the last frame's pose to this frame's.
  std::optional<Twist> twist;

  Frame() = default;
  Frame(const PointsView& scan, const FrameContext& context = {})
      : FrameContext(context), points(scan) {}
};

}  // namespace sightline
