#include "heads/ready_made.hpp"

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/data_types.hpp"
#include "core/errors.hpp"

namespace sightline {
namespace {

ConstTensorView field_of(const BoxesView& boxes, int row) {
  const auto bytes = static_cast<std::int64_t>(size_of(boxes.type));
  const char* const first = static_cast<const char*>(boxes.data) + row * boxes.field_stride * bytes;
  return {first, boxes.type, {boxes.count}, {boxes.box_stride}, boxes.device};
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

void copy_labels(const ConstTensorView& column, std::int32_t* target) {
  visit_type(column.type, [&](auto element) {
    using T = decltype(element);
    if constexpr (std::is_integral_v<T>) {
      const T* const source = static_cast<const T*>(column.data);
      const std::int64_t stride = column.strides[0];
      for (std::int64_t i = 0; i < column.shape[0]; ++i) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number here
        target[i] = static_cast<std::int32_t>(source[i * stride]);
      }
    }
  });
}

Status check_classes(std::string_view operation, const std::vector<std::int32_t>& labels,
                     std::size_t class_count) {
  const auto stray = std::find_if(labels.begin(), labels.end(), [&](std::int32_t label) {
    return label < 0 || static_cast<std::size_t>(label) >= class_count;
  });
  if (stray == labels.end()) return {};
  return invalid_argument("{}: the label of box {} is {}, expected 0 to {}, an index into classes",
                          operation, stray - labels.begin(), *stray, class_count - 1);
}

}  // namespace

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
  copy_labels(source.labels, target.labels.data());
  return class_count == 0 ? Status() : check_classes(operation, target.labels, class_count);
}

}  // namespace sightline
