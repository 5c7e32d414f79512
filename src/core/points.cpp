#include "sightline/points.hpp"

#include <algorithm>
#include <iterator>

#include "core/errors.hpp"
#include "core/field_names.hpp"
#include "core/point_access.hpp"
#include "core/point_value.hpp"

namespace sightline {
namespace {

constexpr std::string_view kTimeFieldNames[] = {
    "t",          "time",        "timestamp",   "timestamps",
    "time_stamp", "offset_time", "time_offset", "point_time_offset"};

}  // namespace

bool is_time_field(std::string_view name) {
  return std::any_of(std::begin(kTimeFieldNames), std::end(kTimeFieldNames),
                     [&](std::string_view known) { return is_in_any_case(name, known); });
}

// Autoware's time_stamp was absolute while it was a float64, and is relative as an integer.
PointTimes PointTimes::from_field(const PointsView& points, std::string_view name,
                                  PointField field) {
  if (points.data == nullptr) return {};
  const bool likely_absolute =
      is_in_any_case(name, "timestamp") || is_in_any_case(name, "timestamps") ||
      (is_in_any_case(name, "time_stamp") && field.type == DataType::kFloat64);
  return {static_cast<const char*>(points.data) + field.offset, points.step, field.type,
          likely_absolute, points.device};
}

// Both factories keep a field count beyond the limit, so that the check can name it.
PointsView PointsView::from_floats(const float* first, std::int64_t count, int values_per_point) {
  constexpr std::int64_t kBytes = sizeof(float);
  PointsView view{first, count, values_per_point * kBytes, {}, values_per_point, {}};
  for (int field = 0; field < kMaxPointFields; ++field) view.fields[field].offset = field * kBytes;
  return view;
}

PointsView PointsView::from_records(const void* first, std::int64_t count, std::int64_t step,
                                    std::initializer_list<PointField> fields) {
  PointsView view{first, count, step, {}, static_cast<int>(fields.size()), {}};
  std::copy_n(fields.begin(), std::min(view.field_count, kMaxPointFields), view.fields.begin());
  return view;
}

Status check_reachable(std::string_view operation, std::string_view subject, Device location,
                       Device device) {
  if (location == Device{} || location == device) return {};
  return failure(StatusCode::kUnsupported, "{}{} on {}, expected host memory{}", operation, subject,
                 to_string(location), device == Device{} ? "" : " or " + to_string(device));
}

Status check_host_points(std::string_view operation, const PointsView& points) {
  return check_points(operation, points, {});
}

Status validate(const PointsView& points) {
  return catch_out_of_memory([&] { return check_host_points("cloud", points); });
}

Status check_points(std::string_view operation, const PointsView& points, Device device) {
  if (points.count < 0 || points.count > kMaxPoints) {
    return invalid_argument("{}: there are {} points, expected 0 to {}", operation, points.count,
                            kMaxPoints);
  }
  if (points.count == 0) return {};
  if (points.data == nullptr) {
    return failure(StatusCode::kNullPointer, "{}: the data of {} points is null", operation,
                   points.count);
  }
  SIGHTLINE_TRY(check_reachable(operation, ": points are", points.device, device));
  if (points.field_count < 3 || points.field_count > kMaxPointFields) {
    return invalid_argument("{}: points have {} fields, expected 3 (x, y, z) to {}", operation,
                            points.field_count, kMaxPointFields);
  }
  for (int index = 0; index < points.field_count; ++index) {
    const PointField& field = points.fields[index];
    const auto bytes = static_cast<std::int64_t>(size_of(field.type));
    if (field.offset < 0 || points.step < bytes || field.offset > points.step - bytes) {
      return invalid_argument(
          "{}: point field {} is a {} at byte {}, expected it within the step of {} bytes",
          operation, index, to_string(field.type), field.offset, points.step);
    }
  }
  return {};
}

void read_point_field(const PointsView& points, int field, std::int64_t first, std::int64_t count,
                      float* values) {
  if (count == 0) return;
  const std::int64_t step = points.step;
  const char* source =
      static_cast<const char*>(points.data) + first * step + points.fields[field].offset;
  if (constexpr std::int64_t kUsualStep = 16;
      step == kUsualStep && points.fields[field].type == DataType::kFloat32) {
    // With a step known at compile time this becomes vector shuffles.
    for (std::int64_t i = 0; i < count; ++i) {
      values[i] = load_unaligned<float>(source + i * kUsualStep);
    }
    return;
  }
  visit_type(points.fields[field].type, [&](auto element) {
    for (std::int64_t i = 0; i < count; ++i) {
      values[i] = load_point_value<decltype(element)>(source + i * step);
    }
  });
}

}  // namespace sightline
