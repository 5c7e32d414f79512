#include "heads/ready_made.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/data_types.hpp"
#include "core/errors.hpp"
#include "sightline/nms.hpp"

namespace sightline {
namespace {

ConstTensorView field_of(const BoxesView& boxes, int row) {
  const auto bytes = static_cast<std::int64_t>(size_of(boxes.type));
  const char* const first = static_cast<const char*>(boxes.data) + row * boxes.field_stride * bytes;
  return {first, boxes.type, {boxes.count}, {boxes.box_stride}, boxes.device};
}

Status check_column(std::string_view name, const ConstTensorView& column, std::int64_t count,
                    bool holds_integers) {
  if (column.shape != Dims{count} || column.strides.rank() != 1) {
    return invalid_argument("{} have shape {} with strides {}, expected [{}]", name,
                            to_string(column.shape), to_string(column.strides), count);
  }
  if (column.data == nullptr) {
    return failure(StatusCode::kNullPointer, "the data of {} {} is null", count, name);
  }
  if (column.device != Device{}) {
    return failure(StatusCode::kUnsupported, "{} are on {}, expected host memory", name,
                   to_string(column.device));
  }
  const bool is_float = column.type == DataType::kFloat32 || column.type == DataType::kFloat16;
  if (holds_integers ? is_integer(column.type) : is_float) return {};
  return invalid_argument("{} are {}, expected {}", name, to_string(column.type),
                          holds_integers ? "an integer type" : "float32 or float16");
}

Status check(const CandidatesView& source) {
  const std::int64_t count = source.boxes.count;
  if (count < 0 || count > kMaxBoxes) {
    return invalid_argument("there are {} boxes, expected 0 to {}", count, kMaxBoxes);
  }
  if (count == 0) return {};
  SIGHTLINE_TRY(check_column("boxes", field_of(source.boxes, 0), count, false));
  SIGHTLINE_TRY(check_column("scores", source.scores, count, false));
  return source.has_labels() ? check_column("labels", source.labels, count, true) : Status();
}

void copy_floats(const ConstTensorView& column, float* target) {
  const std::int64_t count = column.shape[0];
  const std::int64_t stride = column.strides[0];
  const auto copy = [&](const auto* source) {
    for (std::int64_t i = 0; i < count; ++i) target[i] = widen(source[i * stride]);
  };
  if (column.type == DataType::kFloat16) {
    copy(static_cast<const Float16*>(column.data));
  } else {
    copy(static_cast<const float*>(column.data));
  }
}

Status copy_labels(const ConstTensorView& column, std::size_t class_count, std::int32_t* target) {
  using Limits = std::numeric_limits<std::int32_t>;
  const double least = class_count == 0 ? Limits::min() : 0;
  const double most = class_count == 0 ? Limits::max() : static_cast<double>(class_count - 1);
  return visit_type(column.type, [&](auto element) -> Status {
    using T = decltype(element);
    if constexpr (std::is_integral_v<T>) {
      for (std::int64_t i = 0; i < column.shape[0]; ++i) {
        const auto label = +static_cast<const T*>(column.data)[i * column.strides[0]];
        if (static_cast<double>(label) < least || static_cast<double>(label) > most) {
          return invalid_argument("the label of box {} is {}, expected {} to {}{}", i, label, least,
                                  most, class_count == 0 ? "" : ", an index into classes");
        }
        target[i] = static_cast<std::int32_t>(label);
      }
    }
    return {};
  });
}

}  // namespace

Status check_ready_made(std::string_view operation, const CandidatesView& source) {
  return prefixed(operation, check(source));
}

Status copy_ready_made(std::string_view operation, const CandidatesView& source,
                       std::size_t class_count, Candidates& target) {
  const std::int64_t count = source.boxes.count;
  target.boxes.resize(count);
  target.scores.resize(count);
  target.labels.resize(count);
  if (count == 0) return {};
  for (int row = 0; row < kBoxFields; ++row) {
    copy_floats(field_of(source.boxes, row), target.boxes.field(static_cast<BoxField>(row)));
  }
  copy_floats(source.scores, target.scores.data());
  if (!source.has_labels()) {
    std::fill(target.labels.begin(), target.labels.end(), 0);
    return {};
  }
  return prefixed(operation, copy_labels(source.labels, class_count, target.labels.data()));
}

}  // namespace sightline
