#include "c/arguments.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <optional>
#include <type_traits>

#include "sightline/nms.hpp"

namespace sightline::c {
namespace {

/// By their sightline_type.
constexpr DataType kTypes[] = {DataType::kFloat32,  DataType::kFloat64, DataType::kFloat16,
                               DataType::kBFloat16, DataType::kInt8,    DataType::kInt16,
                               DataType::kInt32,    DataType::kInt64,   DataType::kUint8,
                               DataType::kUint16,   DataType::kUint32,  DataType::kUint64,
                               DataType::kBool};

/// Of overrides, tensors or columns.
constexpr std::int64_t kLongestList = 1 << 16;

DataType read_type(sightline_type type, std::string_view name) {
  if (type >= std::size(kTypes)) refuse(name, std::to_string(type), "a sightline_type");
  return kTypes[type];
}

template <std::size_t Count>
std::array<double, Count> read_array(const double (&values)[Count]) {
  std::array<double, Count> copy{};
  std::copy_n(values, Count, copy.begin());
  return copy;
}

std::optional<std::int64_t> read_stamp(const std::int64_t* stamp_ns) {
  return stamp_ns == nullptr ? std::nullopt : std::optional(*stamp_ns);
}

std::optional<Pose> read_pose(const sightline_pose* pose) {
  if (pose == nullptr) return std::nullopt;
  return Pose{read_array(pose->translation), read_array(pose->rotation_wxyz)};
}

sightline_frame frame_or_default(const sightline_frame* frame) {
  return frame == nullptr ? sightline_frame{} : read_struct(frame, "frame");
}

PointsView read_points(const sightline_cloud& cloud) {
  const auto fields = size_within(cloud.field_count, "cloud.field_count", kMaxPointFields);
  PointsView points = PointsView::from_floats(nullptr, size_within(cloud.count, "cloud.count"),
                                              static_cast<int>(fields));
  points.data = cloud.data;
  if (cloud.step != 0 || cloud.fields != nullptr) {
    points.step = size_within(cloud.step, "cloud.step");
  }
  for (std::int64_t index = 0; cloud.fields != nullptr && index < fields; ++index) {
    points.fields[index] = {size_within(cloud.fields[index].offset, "a field's offset"),
                            read_type(cloud.fields[index].type, "a field's type")};
  }
  return points;
}

PointTimes read_times(const sightline_cloud& cloud) {
  if (cloud.times == nullptr) return {};
  if (cloud.time_step == 0) refuse("cloud.time_step", "0", "the bytes from one time to the next");
  PointTimes times;
  times.data = cloud.times;
  times.step = size_within(cloud.time_step, "cloud.time_step");
  times.type = read_type(cloud.time_type, "cloud.time_type");
  return times;
}

/// `device` is the Pipeline's.
Device read_place(bool on_device, std::string_view name, Device device) {
  if (!on_device) return {};
  if (device == Device{}) refuse(name, "true", "false, since runtime.backend has no device");
  return device;
}

Dims read_dims(const std::int64_t* values, std::int64_t rank) {
  Dims dims;
  for (std::int64_t axis = 0; axis < rank; ++axis) dims.push_back(values[axis]);
  return dims;
}

ColumnType read_column_type(sightline_type type) {
  if (type == SIGHTLINE_FLOAT32) return ColumnType::kFloat32;
  if (type == SIGHTLINE_FLOAT64) return ColumnType::kFloat64;
  if (type == SIGHTLINE_INT64) return ColumnType::kInt64;
  refuse("a column's type", to_string(read_type(type, "a column's type")),
         "float32, float64 or int64");
}

}  // namespace

void copy_sized(const void* array, std::size_t index, std::string_view name, std::size_t first_size,
                void* target, std::size_t own_size) {
  constexpr std::size_t kLargestStruct = 4096;
  const auto size_at = [](const char* start) {
    std::size_t size = 0;
    std::memcpy(&size, start, sizeof(size));
    return size;
  };
  const auto* start = static_cast<const char*>(required(array, name));
  const std::size_t size = size_at(start);
  const auto refuse_size = [&](std::size_t found, std::string_view rule, StatusCode code) {
    refuse(std::string(name) + ".struct_size", std::to_string(found), rule, code);
  };
  if (size < first_size || size > kLargestStruct) {
    refuse_size(size, "the struct's sizeof, " + std::to_string(own_size),
                StatusCode::kInvalidArgument);
  }
  start += index * size;
  if (size_at(start) != size) {
    refuse_size(size_at(start), "the same in the whole array", StatusCode::kInvalidArgument);
  }
  const std::size_t known = std::min(size, own_size);
  if (std::any_of(start + known, start + size, [](char byte) { return byte != 0; })) {
    refuse_size(size, "zeros beyond the " + std::to_string(own_size) + " bytes of this version",
                StatusCode::kUnsupported);
  }
  std::memcpy(target, start, known);
}

std::int64_t size_within(std::size_t size, std::string_view name, std::int64_t most) {
  if (size > static_cast<std::uint64_t>(most)) {
    refuse(name, std::to_string(size), "at most " + std::to_string(most));
  }
  return static_cast<std::int64_t>(size);
}

sightline_type c_type_of(DataType type) {
  return static_cast<sightline_type>(std::find(std::begin(kTypes), std::end(kTypes), type) -
                                     kTypes);
}

std::vector<std::string> read_overrides(const char* const* overrides, std::size_t count) {
  std::vector<std::string> texts(size_within(count, "override_count", kLongestList));
  for (std::size_t index = 0; index < count; ++index) {
    texts[index] = required(required(overrides, "overrides")[index], "an override");
  }
  return texts;
}

FrameContext read_frame(const sightline_frame* frame) {
  const sightline_frame given = frame_or_default(frame);
  return {read_stamp(given.stamp_ns), read_pose(given.world_from_sensor)};
}

void read_clouds(const sightline_cloud* clouds, std::size_t count, const sightline_frame* frame,
                 Device device, RigFrame& rig) {
  static_cast<FrameContext&>(rig) = read_frame(frame);
  rig.twist.reset();
  if (const sightline_twist* twist = frame_or_default(frame).twist) {
    rig.twist = Twist{read_array(twist->linear), read_array(twist->angular)};
  }
  rig.scans.resize(size_within(count, "cloud_count", kMaxSensors));
  for (std::size_t index = 0; index < count; ++index) {
    const sightline_cloud cloud = read_struct(clouds, "cloud", index);
    rig.scans[index] = {cloud.sensor == nullptr ? "" : cloud.sensor, read_points(cloud),
                        read_times(cloud), read_stamp(cloud.stamp_ns),
                        read_pose(cloud.rig_from_sensor)};
    rig.scans[index].points.device = rig.scans[index].times.device =
        read_place(cloud.on_device, "cloud.on_device", device);
  }
}

void read_tensors(const sightline_tensor* tensors, std::size_t count, Device device,
                  HeadTensors& head_tensors) {
  head_tensors.resize(size_within(count, "tensor_count", kLongestList));
  for (std::size_t index = 0; index < count; ++index) {
    const sightline_tensor given = read_struct(tensors, "tensor", index);
    const std::int64_t rank = size_within(given.rank, "tensor.rank", kMaxRank);
    if (rank != 0) required(given.shape, "tensor.shape");
    const Dims shape = read_dims(given.shape, rank);
    NamedTensor& named = head_tensors[index];
    named.name = required(given.name, "tensor.name");
    named.tensor = {
        given.data, read_type(given.type, "tensor.type"), shape,
        given.strides == nullptr ? contiguous_strides(shape) : read_dims(given.strides, rank),
        read_place(given.on_device, "tensor.on_device", device)};
    named.quantization.reset();
    if (given.scale != 0 || given.zero_point != 0) {
      named.quantization = Quantization{given.scale, given.zero_point};
    }
  }
}

CandidatesView read_boxes(const sightline_boxes* boxes, std::string_view name) {
  const sightline_boxes given = read_struct(boxes, name);
  BoxesView view =
      BoxesView::from_rows(given.values, size_within(given.count, "boxes.count", kMaxBoxes));
  if (given.count != 0 && (given.box_stride != 0 || given.field_stride != 0)) {
    view.box_stride = size_within(given.box_stride, "boxes.box_stride");
    view.field_stride = size_within(given.field_stride, "boxes.field_stride");
    const bool are_rows = view.field_stride > 0 && view.box_stride > 6 * view.field_stride;
    const bool are_fields =
        view.box_stride > 0 && view.field_stride > (view.count - 1) * view.box_stride;
    if (!are_rows && !are_fields) {
      refuse("boxes.box_stride",
             std::to_string(given.box_stride) + " and field_stride is " +
                 std::to_string(given.field_stride),
             "two zeros, or the strides of an array of [count, 7] or [7, count] values at least");
    }
  }
  CandidatesView candidates(view, given.scores, given.labels);
  candidates.frame.origin = read_array(given.origin);
  return candidates;
}

void read_columns(const sightline_boxes* boxes, std::int64_t room, std::vector<Extra>& extras) {
  const sightline_boxes given = read_struct(boxes, "boxes");
  extras.resize(size_within(given.column_count, "boxes.column_count", kLongestList));
  for (std::size_t index = 0; index < given.column_count; ++index) {
    const sightline_column& column = required(given.columns, "boxes.columns")[index];
    if (given.count != 0) required(column.values, "a column's values");
    Extra& extra = extras[index];
    extra.name = required(column.name, "a column's name");
    extra.type = read_column_type(column.type);
    extra.visit([&](auto& values) {
      using Value = typename std::decay_t<decltype(values)>::value_type;
      if constexpr (std::is_arithmetic_v<Value>) {
        const auto* const first = static_cast<const Value*>(column.values);
        values.reserve(room);
        values.assign(first, first + given.count);
      }
    });
  }
}

}  // namespace sightline::c
