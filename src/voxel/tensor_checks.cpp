#include "voxel/tensor_checks.hpp"

#include <algorithm>
#include <functional>

#include "core/errors.hpp"
#include "core/point_access.hpp"

namespace sightline {

bool is_dense(const ConstTensorView& view) {
  const Dims dense = contiguous_strides(view.shape);
  for (int axis = 0; axis < dense.rank(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != dense[axis]) return false;
  }
  return true;
}

Status check_tensor(std::string_view name, const ConstTensorView& view, DataType type,
                    const Dims& shape, Device device) {
  if (view.type != type || view.shape != shape) {
    return invalid_argument("{} is {} {}, expected {} {}", name, to_string(view.type),
                            to_string(view.shape), to_string(type), to_string(shape));
  }
  if (shape[0] < 0 || shape[0] > kMaxPoints) {
    return invalid_argument("{} has {} rows, expected 0 to {}", name, shape[0], kMaxPoints);
  }
  if (view.strides.rank() != shape.rank()) {
    return invalid_argument("{} has strides {}, expected one for each axis of {}", name,
                            to_string(view.strides), to_string(shape));
  }
  if (element_count(shape) == 0) return {};
  if (view.data == nullptr) return failure(StatusCode::kNullPointer, "{} is null", name);
  return check_reachable(name, " is", view.device, device);
}

Status prepare_output(std::string_view name, const TensorView& view, Dims shape, const void* input,
                      std::int64_t input_bytes, Device device) {
  const std::int64_t used = element_count(shape);
  shape[0] = std::max(shape[0], view.shape[0]);
  SIGHTLINE_TRY(check_tensor(name, view, DataType::kFloat32, shape, device));
  if (element_count(shape) == 0) return {};
  if (!is_dense(view)) {
    return invalid_argument("{} has strides {}, expected the dense {}", name,
                            to_string(view.strides), to_string(contiguous_strides(shape)));
  }
  auto* const first = static_cast<float*>(view.data);
  float* const end = first + element_count(shape);
  const auto before = [](const void* a, const void* b) { return std::less<>()(a, b); };
  if (input_bytes > 0 && before(input, end) &&
      before(first, static_cast<const char*>(input) + input_bytes)) {
    return invalid_argument("{} overlaps the input, expected separate memory", name);
  }
  if (view.device == Device{}) std::fill(first + used, end, 0.0F);
  return {};
}

}  // namespace sightline
