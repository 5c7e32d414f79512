#include "sightline/ros_clouds.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <string>

#include "core/errors.hpp"
#include "core/field_names.hpp"
#include "core/point_access.hpp"

namespace sightline::detail {
namespace {

/// By PointField.datatype, from 1. The last two are PCL's.
constexpr std::array kMessageTypes{DataType::kInt8,    DataType::kUint8,   DataType::kInt16,
                                   DataType::kUint16,  DataType::kInt32,   DataType::kUint32,
                                   DataType::kFloat32, DataType::kFloat64, DataType::kInt64,
                                   DataType::kUint64};

/// x, y, z, any intensity, then any time.
struct UsedFields {
  std::array<PointField, 5> places{};
  int count = 0;
  /// Empty if there is no time.
  std::string_view time_name;
};

Status add_field(const CloudMessage& message, std::size_t index, UsedFields& used) {
  const MessageField field = message.field_at(message.fields, index);
  if (field.datatype < 1 || field.datatype > static_cast<int>(kMessageTypes.size())) {
    return invalid_argument("cloud: field '{}' has datatype {}, expected 1 to {}", field.name,
                            field.datatype, kMessageTypes.size());
  }
  const DataType type = kMessageTypes[field.datatype - 1];
  const std::int64_t end = field.offset + static_cast<std::int64_t>(size_of(type));
  if (field.offset < 0 || end > message.point_step) {
    return invalid_argument("cloud: field '{}' ends at byte {}, expected at most point_step, {}",
                            field.name, end, message.point_step);
  }
  used.places[used.count++] = {field.offset, type};
  return {};
}

Status find_used_fields(const CloudMessage& message, UsedFields& used) {
  const auto name_at = [&](std::size_t at) { return message.field_at(message.fields, at).name; };
  const LeadingFields leading = find_leading_names(message.field_count, name_at);
  if (!leading.unclear.empty()) {
    std::string names;
    for (std::size_t index = 0; index < message.field_count; ++index) {
      if (!name_at(index).empty()) names.append(names.empty() ? "" : " ").append(name_at(index));
    }
    return invalid_argument("cloud: the fields are '{}', expected exactly one named {}", names,
                            leading.unclear);
  }
  for (int field = 0; field < leading.count; ++field) {
    SIGHTLINE_TRY(add_field(message, leading.indices[field], used));
  }
  for (std::size_t index = 0; index < message.field_count; ++index) {
    if (!is_time_field(name_at(index))) continue;
    used.time_name = name_at(index);
    return add_field(message, index, used);
  }
  return {};
}

/// Many drivers leave row_step at 0, or count points in it.
std::int64_t true_row_step(const CloudMessage& message) {
  const std::int64_t tight = message.width * message.point_step;
  const bool is_tight =
      message.height == 1 || static_cast<std::int64_t>(message.bytes) == message.height * tight;
  return is_tight ? tight : std::max(message.row_step, tight);
}

void copy_as_native(const CloudMessage& message, const UsedFields& used, CloudCopy& copy) {
  const std::int64_t step = message.point_step;
  const std::int64_t row_bytes = message.width * step;
  copy.resize(message.height * row_bytes);
  for (std::int64_t row = 0; row < message.height; ++row) {
    const auto* from =
        static_cast<const std::uint8_t*>(message.data) + row * true_row_step(message);
    std::uint8_t* const to = copy.data() + row * row_bytes;
    std::memcpy(to, from, row_bytes);
    for (int field = 0; message.is_bigendian && field < used.count; ++field) {
      const std::size_t width = size_of(used.places[field].type);
      for (std::int64_t at = used.places[field].offset; at < row_bytes; at += step) {
        std::reverse_copy(from + at, from + at + width, to + at);
      }
    }
  }
}

/// Sets the view's data and count.
Status find_records(const CloudMessage& message, const UsedFields& used, CloudCopy* copy,
                    PointsView& points) {
  // With this, and steps below 2^32, no product overflows.
  if (message.width > kMaxPoints / message.height) {
    return invalid_argument("cloud: there are {} x {} points, expected at most {}", message.height,
                            message.width, kMaxPoints);
  }
  const std::int64_t row_bytes = message.width * message.point_step;
  const std::int64_t row_step = true_row_step(message);
  const std::int64_t needed = (message.height - 1) * row_step + row_bytes;
  if (static_cast<std::int64_t>(message.bytes) < needed) {
    return invalid_argument("cloud: data has {} bytes, expected {} for {} x {} points of {} bytes",
                            message.bytes, needed, message.height, message.width,
                            message.point_step);
  }
  points.count = message.height * message.width;
  points.data = message.data;
  if (row_step == row_bytes && !message.is_bigendian) return {};
  if (copy == nullptr) {
    return failure(StatusCode::kUnsupported,
                   "cloud: {}, so it cannot be read where it lies; pass a CloudCopy as well",
                   message.is_bigendian ? "it is big-endian" : "its rows are padded");
  }
  copy_as_native(message, used, *copy);
  points.data = copy->data();
  return {};
}

}  // namespace

Result<Frame> view_message(const CloudMessage& message, CloudCopy* copy) {
  return catch_out_of_memory([&]() -> Result<Frame> {
    Frame frame(PointsView::from_floats(nullptr, 0, 4));
    if (message.stamp_ns != 0) frame.stamp_ns = message.stamp_ns;
    if (message.height <= 0 || message.width <= 0) return frame;
    UsedFields used;
    SIGHTLINE_TRY(find_used_fields(message, used));
    PointsView& points = frame.points;
    SIGHTLINE_TRY(find_records(message, used, copy, points));
    points.step = message.point_step;
    points.field_count = used.count - (used.time_name.empty() ? 0 : 1);
    std::copy_n(used.places.begin(), points.field_count, points.fields.begin());
    if (!used.time_name.empty()) {
      frame.times = PointTimes::from_field(points, used.time_name, used.places[used.count - 1]);
    }
    return frame;
  });
}

Result<Scan> as_scan(std::string_view sensor, const Result<Frame>& frame) {
  return catch_out_of_memory([&]() -> Result<Scan> {
    if (!frame.ok()) return sensor.empty() ? frame.status() : prefixed(sensor, frame.status());
    return Scan{sensor, frame->points, frame->times, frame->stamp_ns};
  });
}

}  // namespace sightline::detail
