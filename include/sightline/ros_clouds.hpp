// Views of a ROS 1 or ROS 2 PointCloud2, and of PCL's clouds. docs/ros.md has examples.
//
// The templates go by the names of members, so this needs neither ROS nor PCL. A view lasts while
// its cloud is unchanged. Any thread may call these functions.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

#include "sightline/export.hpp"
#include "sightline/points.hpp"
#include "sightline/sensors.hpp"
#include "sightline/status.hpp"

namespace sightline {

/// Room for the clouds that cannot be read where they lie. Reuse it: it allocates only to grow.
using CloudCopy = std::vector<std::uint8_t>;

namespace detail {

struct MessageField {
  std::string_view name;
  std::int64_t offset = 0;
  /// As in sensor_msgs/PointField.
  int datatype = 0;
};

/// A PointCloud2, whatever its C++ type.
struct CloudMessage {
  std::int64_t stamp_ns = 0;
  std::int64_t height = 0, width = 0, point_step = 0, row_step = 0;
  bool is_bigendian = false;
  const void* data = nullptr;
  std::size_t bytes = 0;
  const void* fields = nullptr;
  std::size_t field_count = 0;
  MessageField (*field_at)(const void* fields, std::size_t index) = nullptr;

  template <class Field>
  void set_fields(const Field* first, std::size_t count) {
    fields = first;
    field_count = count;
    field_at = [](const void* list, std::size_t index) {
      const Field& field = static_cast<const Field*>(list)[index];
      return MessageField{{field.name.data(), field.name.size()},
                          static_cast<std::int64_t>(field.offset),
                          field.datatype};
    };
  }
};

SIGHTLINE_API Result<Frame> view_message(const CloudMessage& message, CloudCopy* copy);
SIGHTLINE_API Result<Scan> as_scan(std::string_view sensor, const Result<Frame>& frame);

/// Of ROS 1.
template <class Time>
auto nanoseconds_of(const Time& time) -> decltype(std::int64_t{time.nsec}) {
  return std::int64_t{time.sec} * 1'000'000'000 + time.nsec;
}

/// Of ROS 2.
template <class Time>
auto nanoseconds_of(const Time& time) -> decltype(std::int64_t{time.nanosec}) {
  return std::int64_t{time.sec} * 1'000'000'000 + time.nanosec;
}

/// Of PCL.
inline std::int64_t nanoseconds_of(std::uint64_t microseconds) {
  return static_cast<std::int64_t>(microseconds * 1000);
}

template <class Cloud>
auto view_any(const Cloud& cloud, CloudCopy* copy)
    -> decltype(void(cloud.point_step), Result<Frame>(Frame())) {
  CloudMessage message;
  message.stamp_ns = nanoseconds_of(cloud.header.stamp);
  message.height = cloud.height;
  message.width = cloud.width;
  message.point_step = cloud.point_step;
  message.row_step = cloud.row_step;
  message.is_bigendian = cloud.is_bigendian != 0;
  message.data = cloud.data.data();
  message.bytes = cloud.data.size();
  message.set_fields(cloud.fields.data(), cloud.fields.size());
  return view_message(message, copy);
}

/// It takes addresses, since a reference cannot bind to a member of a packed struct.
template <class Member, class = std::enable_if_t<std::is_arithmetic_v<Member>>>
MessageField field_of_member(std::string_view name, const void* point, const void* member) {
  constexpr int kSignedByWidth[] = {1, 3, 5, 0, 9};
  const int datatype = std::is_floating_point_v<Member>
                           ? (sizeof(Member) == sizeof(float) ? 7 : 8)
                           : kSignedByWidth[sizeof(Member) / 2] + std::is_unsigned_v<Member>;
  return {name, static_cast<const char*>(member) - static_cast<const char*>(point), datatype};
}

/// Without a name if the point has no such member.
template <class Point, class Find>
MessageField field_if_present(const Point& point, const Find& find) {
  if constexpr (std::is_invocable_v<Find, const Point&>) {
    return find(point);
  } else {
    return {};
  }
}

// Only the offset of such an address is used.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Waddress-of-packed-member"
#define SIGHTLINE_MEMBER(name)                                                                \
  field_if_present(                                                                           \
      point, [](const auto& of) -> decltype(field_of_member<decltype(of.name)>({}, {}, {})) { \
        return field_of_member<decltype(of.name)>(#name, &of, &of.name);                      \
      })

template <class Point>
auto fields_of_point(const Point& point) {
  return std::array{SIGHTLINE_MEMBER(x),
                    SIGHTLINE_MEMBER(y),
                    SIGHTLINE_MEMBER(z),
                    SIGHTLINE_MEMBER(intensity),
                    SIGHTLINE_MEMBER(intensities),
                    SIGHTLINE_MEMBER(i),
                    SIGHTLINE_MEMBER(reflectivity),
                    SIGHTLINE_MEMBER(reflectance),
                    SIGHTLINE_MEMBER(remission),
                    SIGHTLINE_MEMBER(signal),
                    SIGHTLINE_MEMBER(t),
                    SIGHTLINE_MEMBER(time),
                    SIGHTLINE_MEMBER(timestamp),
                    SIGHTLINE_MEMBER(timestamps),
                    SIGHTLINE_MEMBER(time_stamp),
                    SIGHTLINE_MEMBER(offset_time),
                    SIGHTLINE_MEMBER(time_offset),
                    SIGHTLINE_MEMBER(point_time_offset)};
}

#undef SIGHTLINE_MEMBER
#pragma GCC diagnostic pop

/// It goes by `points`, since PCL lets width and height fall out of step with them.
template <class Cloud>
auto view_any(const Cloud& cloud, CloudCopy* copy)
    -> decltype(void(cloud.points), Result<Frame>(Frame())) {
  using Point = std::decay_t<decltype(cloud.points[0])>;
  const auto fields = cloud.points.empty() ? decltype(fields_of_point(cloud.points[0])){}
                                           : fields_of_point(cloud.points[0]);
  CloudMessage message;
  message.stamp_ns = nanoseconds_of(cloud.header.stamp);
  message.height = 1;
  message.width = static_cast<std::int64_t>(cloud.points.size());
  message.point_step = sizeof(Point);
  message.data = cloud.points.data();
  message.bytes = cloud.points.size() * sizeof(Point);
  message.set_fields(fields.data(), fields.size());
  return view_message(message, copy);
}

}  // namespace detail

/// A sensor_msgs PointCloud2, a pcl::PCLPointCloud2 or a pcl::PointCloud as a frame, with its
/// stamp unless that is 0. x, y, z, the intensity and the points' times are found by name.
///
/// It copies and allocates nothing, unless the rows are padded or the cloud is big-endian. Such a
/// cloud is put into `copy` and viewed there. Without `copy`, it fails as kUnsupported.
template <class Cloud>
Result<Frame> view_cloud(const Cloud& cloud, CloudCopy* copy = nullptr) {
  return detail::view_any(cloud, copy);
}

/// The same as one sensor's scan, for Pipeline::run_clouds(). It views `sensor` too.
template <class Cloud>
Result<Scan> view_scan(std::string_view sensor, const Cloud& cloud, CloudCopy* copy = nullptr) {
  return detail::as_scan(sensor, view_cloud(cloud, copy));
}

/// A view of a temporary would dangle.
template <class Cloud>
void view_cloud(const Cloud&& cloud, CloudCopy* copy = nullptr) = delete;
template <class Cloud>
void view_scan(std::string_view sensor, const Cloud&& cloud, CloudCopy* copy = nullptr) = delete;

}  // namespace sightline
