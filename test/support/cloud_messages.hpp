// Stand-ins for the clouds of ROS 2 and PCL, with the members and types that those have.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sightline::test {

/// sensor_msgs::msg::PointCloud2, as rosidl generates it.
struct Ros2Cloud {
  struct Field {
    std::string name;
    std::uint32_t offset = 0;
    std::uint8_t datatype = 0;
    std::uint32_t count = 0;
  };

  struct {
    struct {
      std::int32_t sec = 0;
      std::uint32_t nanosec = 0;
    } stamp;
    std::string frame_id;
  } header;
  std::uint32_t height = 0;
  std::uint32_t width = 0;
  std::vector<Field> fields;
  bool is_bigendian = false;
  std::uint32_t point_step = 0;
  std::uint32_t row_step = 0;
  std::vector<std::uint8_t> data;
  bool is_dense = false;
};

/// pcl::PointCloud.
template <class Point>
struct PclCloud {
  struct {
    std::uint32_t seq = 0;
    std::uint64_t stamp = 0;
    std::string frame_id;
  } header;
  std::vector<Point> points;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
};

/// One row of float32 x, y, z and intensity.
inline Ros2Cloud ros2_cloud_of(const std::vector<float>& xyzi) {
  Ros2Cloud cloud;
  cloud.height = 1;
  cloud.width = static_cast<std::uint32_t>(xyzi.size() / 4);
  cloud.fields = {{"x", 0, 7, 1}, {"y", 4, 7, 1}, {"z", 8, 7, 1}, {"intensity", 12, 7, 1}};
  cloud.point_step = 16;
  cloud.row_step = cloud.width * cloud.point_step;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(xyzi.data());
  cloud.data.assign(bytes, bytes + cloud.row_step);
  return cloud;
}

}  // namespace sightline::test
