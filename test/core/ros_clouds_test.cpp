#include "sightline/ros_clouds.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#ifdef SIGHTLINE_HAS_ROS1
#include <sensor_msgs/PointCloud2.h>
#endif

#include "core/point_access.hpp"
#include "test/support/allocations.hpp"
#include "test/support/cloud_messages.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

using testing::ElementsAre;

template <class Message, class Value>
void append_value(Message& message, Value value) {
  std::uint8_t bytes[sizeof value];
  std::memcpy(bytes, &value, sizeof value);
  if (message.is_bigendian) std::reverse(bytes, bytes + sizeof value);
  for (const std::uint8_t byte : bytes) message.data.push_back(byte);
}

/// Two rows of two points, whose fields are out of order, unaligned and of five types.
template <class Message = Ros2Cloud>
Message mixed_message(bool is_bigendian = false, std::uint32_t padding = 0) {
  Message message;
  message.height = message.width = 2;
  message.is_bigendian = is_bigendian;
  for (const auto& [name, offset, datatype] :
       {std::tuple("ring", 0, 2), std::tuple("z", 1, 3), std::tuple("t", 3, 6),
        std::tuple("Reflectivity", 7, 4), std::tuple("y", 9, 8), std::tuple("x", 17, 7)}) {
    auto& field = message.fields.emplace_back();
    field.name = name;
    field.offset = offset;
    field.datatype = static_cast<std::uint8_t>(datatype);
  }
  message.point_step = 21;
  message.row_step = 42 + padding;
  for (int point = 0; point < 4; ++point) {
    append_value(message, std::uint8_t{9});
    append_value(message, static_cast<std::int16_t>(-point));
    append_value(message, static_cast<std::uint32_t>(25'000'000 * point));
    append_value(message, static_cast<std::uint16_t>(300 + point));
    append_value(message, 20.0 + point);
    append_value(message, 10.5F + static_cast<float>(point));
    if (point % 2 == 1) message.data.resize(message.data.size() + padding, 0xFF);
  }
  return message;
}

std::vector<float> column_of(const Frame& frame, int field) {
  std::vector<float> values(frame.points.count);
  read_point_field(frame.points, field, 0, frame.points.count, values.data());
  return values;
}

template <class Time>
Time time_of(const Frame& frame, std::int64_t point) {
  Time time{};
  EXPECT_EQ(frame.times.type, data_type_of<Time>());
  std::memcpy(&time, static_cast<const char*>(frame.times.data) + point * frame.times.step,
              sizeof time);
  return time;
}

void expect_mixed_points(const Frame& frame) {
  ASSERT_OK(validate(frame.points));
  ASSERT_EQ(frame.points.field_count, 4);
  EXPECT_THAT(column_of(frame, 0), ElementsAre(10.5, 11.5, 12.5, 13.5));
  EXPECT_THAT(column_of(frame, 1), ElementsAre(20, 21, 22, 23));
  EXPECT_THAT(column_of(frame, 2), ElementsAre(0, -1, -2, -3));
  EXPECT_THAT(column_of(frame, 3), ElementsAre(300, 301, 302, 303));
  ASSERT_NE(frame.times.data, nullptr);
  EXPECT_EQ(time_of<std::uint32_t>(frame, 3), 75'000'000U);
}

template <class Message>
void expect_every_layout_read() {
  const auto plain = mixed_message<Message>();
  const AllocationCounter allocations;
  const Result<Frame> frame = view_cloud(plain);
  EXPECT_EQ(allocations.calls(), 0);
  ASSERT_OK(frame);
  EXPECT_EQ(frame->points.data, plain.data.data());
  expect_mixed_points(*frame);

  CloudCopy copy;
  EXPECT_EQ(value_of(view_cloud(plain, &copy)).points.data, plain.data.data());
  for (const auto& [is_bigendian, padding] :
       {std::pair(true, 0), std::pair(false, 5), std::pair(true, 21)}) {
    const auto message = mixed_message<Message>(is_bigendian, padding);
    EXPECT_TRUE(failed(view_cloud(message), StatusCode::kUnsupported,
                       is_bigendian ? "it is big-endian" : "its rows are padded"));
    expect_mixed_points(value_of(view_cloud(message, &copy)));
    const AllocationCounter warm;
    const bool is_viewed = view_cloud(message, &copy).ok();
    EXPECT_EQ(warm.calls(), 0);
    EXPECT_TRUE(is_viewed);
  }
}

TEST(RosClouds, ReadsRos2Messages) {
  expect_every_layout_read<Ros2Cloud>();
  Ros2Cloud message = mixed_message();
  EXPECT_FALSE(value_of(view_cloud(message)).stamp_ns);
  message.header.stamp = {1'700'000'000, 123'456'789};
  EXPECT_EQ(value_of(view_cloud(message)).stamp_ns, 1'700'000'000'123'456'789);
}

TEST(RosClouds, ReadsRos1Messages) {
#ifdef SIGHTLINE_HAS_ROS1
  expect_every_layout_read<sensor_msgs::PointCloud2>();
  auto message = mixed_message<sensor_msgs::PointCloud2>();
  message.header.stamp.sec = 4'000'000'000;
  message.header.stamp.nsec = 5;
  EXPECT_EQ(value_of(view_cloud(message)).stamp_ns, 4'000'000'000'000'000'005);
#else
  GTEST_SKIP() << "libsensor-msgs-dev is not installed";
#endif
}

TEST(RosClouds, ToleratesWhatDriversGetWrong) {
  for (const std::uint32_t row_step : {0, 2, 84}) {
    Ros2Cloud message = mixed_message();
    message.row_step = row_step;
    expect_mixed_points(value_of(view_cloud(message)));
  }
  Ros2Cloud one_row = mixed_message();
  one_row.height = 1;
  one_row.width = 4;
  one_row.row_step = 90;
  one_row.data.resize(90);
  expect_mixed_points(value_of(view_cloud(one_row)));

  Ros2Cloud unpadded_end = mixed_message(false, 5);
  unpadded_end.data.resize(89);
  CloudCopy copy;
  expect_mixed_points(value_of(view_cloud(unpadded_end, &copy)));

  const Ros2Cloud empty;
  EXPECT_EQ(value_of(view_cloud(empty)).points.count, 0);
}

TEST(RosClouds, TakesNoOtherFieldForTheIntensityOrTime) {
  Ros2Cloud message = mixed_message();
  message.fields[2].name = "range";
  message.fields[3].name = "ambient";
  message.fields[3].datatype = 77;
  const Frame frame = value_of(view_cloud(message));
  EXPECT_EQ(frame.points.field_count, 3);
  EXPECT_EQ(frame.times.data, nullptr);

  message = mixed_message();
  message.fields[0].name = "intensity";
  EXPECT_THAT(column_of(value_of(view_cloud(message)), 3), testing::Each(9));
}

TEST(RosClouds, RefusesBrokenMessages) {
  const auto refuses = [](void (*change)(Ros2Cloud&), const std::string& part) {
    Ros2Cloud message = mixed_message();
    change(message);
    CloudCopy copy;
    EXPECT_TRUE(failed(view_cloud(message, &copy), kInvalid, part));
    EXPECT_TRUE(failed(view_scan("top", message), kInvalid, "top: cloud: "));
  };
  refuses([](Ros2Cloud& m) { m.data.pop_back(); },
          "data has 83 bytes, expected 84 for 2 x 2 points of 21 bytes");
  refuses([](Ros2Cloud& m) { m.fields.pop_back(); },
          "the fields are 'ring z t Reflectivity y', expected exactly one named x");
  refuses([](Ros2Cloud& m) { m.fields[0].name = "y"; }, "exactly one named y");
  refuses([](Ros2Cloud& m) { m.fields[1].datatype = 0; }, "'z' has datatype 0, expected 1 to 10");
  refuses([](Ros2Cloud& m) { m.fields[2].offset = 18; }, "'t' ends at byte 22, expected at most");
  refuses([](Ros2Cloud& m) { m.fields[5].offset = UINT32_MAX; }, "'x' ends at byte 4294967299");
  refuses([](Ros2Cloud& m) { m.point_step = 0; }, "expected at most point_step, 0");
  refuses([](Ros2Cloud& m) { m.height = m.width = m.point_step = UINT32_MAX; },
          "there are 4294967295 x 4294967295 points");
}

TEST(RosClouds, ACopyWithoutMemoryIsAStatus) {
  const Ros2Cloud message = mixed_message(true);
  CloudCopy copy;
  const auto view = [&] {
    const FailingAllocation failing(0, Shortage::kLasting);
    return view_scan("a sensor with a long name", message, &copy).status().code();
  };
  EXPECT_EQ(view(), StatusCode::kOutOfMemory);
}

TEST(RosClouds, AScanKeepsItsStampAndTimes) {
  Ros2Cloud message = mixed_message();
  message.header.stamp = {3, 4};
  const Scan scan = value_of(view_scan("top", message));
  EXPECT_EQ(scan.sensor, "top");
  EXPECT_EQ(scan.stamp_ns, 3'000'000'004);
  Frame frame(scan.points);
  frame.times = scan.times;
  expect_mixed_points(frame);
}

TEST(RosClouds, ReadsPclPointsByTheirMembers) {
  struct [[gnu::packed]] DriverPoint {
    std::uint8_t reflectivity;
    double timestamp;
    float x, y;
    std::int16_t z;
    std::uint16_t ring;
  };
  PclCloud<DriverPoint> cloud;
  cloud.header.stamp = 1'700'000'000'123'456;
  cloud.points = {{200, 0.25, 1, 2, -3, 7}, {201, 0.5, 4, 5, -6, 7}};
  const Frame frame = value_of(view_cloud(cloud));
  EXPECT_EQ(frame.points.data, cloud.points.data());
  EXPECT_EQ(frame.stamp_ns, 1'700'000'000'123'456'000);
  ASSERT_EQ(frame.points.field_count, 4);
  EXPECT_THAT(column_of(frame, 0), ElementsAre(1, 4));
  EXPECT_THAT(column_of(frame, 2), ElementsAre(-3, -6));
  EXPECT_THAT(column_of(frame, 3), ElementsAre(200, 201));
  EXPECT_EQ(time_of<double>(frame, 1), 0.5);
}

TEST(RosClouds, PclPointsNeedOnlyThreeAxes) {
  struct Plain {
    float x, y, z, padding;
  };
  PclCloud<Plain> cloud;
  EXPECT_EQ(value_of(view_cloud(cloud)).points.count, 0);
  cloud.points = {{1, 2, 3, 1}};
  EXPECT_EQ(value_of(view_cloud(cloud)).points.field_count, 3);

  struct Flat {
    float x, y;
  };
  const PclCloud<Flat> flat{{}, {{1, 2}}};
  EXPECT_TRUE(failed(view_cloud(flat), kInvalid, "are 'x y', expected exactly one named z"));
}

}  // namespace
}  // namespace sightline::test
