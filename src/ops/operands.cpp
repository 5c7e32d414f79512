#include "ops/operands.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"

namespace sightline::ops {
namespace {

/// Far beyond any memory, yet sums of many such sizes still fit in an int64.
constexpr double kMaxBytes = 0x1p56;

/// In float64, where an absurd layout cannot overflow.
bool addressable(const ConstTensorView& view) {
  double elements = 1;
  double reach = 1;
  for (int axis = 0; axis < view.shape.rank(); ++axis) {
    const auto size = static_cast<double>(view.shape[axis]);
    elements *= size;
    reach += (size - 1) * std::fabs(static_cast<double>(view.strides[axis]));
  }
  return elements == 0 ||
         std::max(elements, reach) * static_cast<double>(size_of(view.type)) <= kMaxBytes;
}

Status check_layout(const ConstTensorView& view, std::string_view name, Device device) {
  if (view.type < DataType::kBool || view.type > DataType::kFloat64) {
    return invalid_argument("{} type is {}, expected a DataType", name,
                            static_cast<int>(view.type));
  }
  if (view.device != device) {
    return invalid_argument("{} is on {}, expected the context's device, {}", name,
                            to_string(view.device), to_string(device));
  }
  if (view.shape.too_long() || view.strides.too_long()) {
    return invalid_argument("{} has shape {} and strides {}, expected at most {} dimensions", name,
                            to_string(view.shape), to_string(view.strides), kMaxRank);
  }
  if (view.strides.rank() != view.shape.rank()) {
    return invalid_argument("{} strides are {}, expected one for each size of shape {}", name,
                            to_string(view.strides), to_string(view.shape));
  }
  if (std::any_of(view.shape.begin(), view.shape.end(), [](auto size) { return size < 0; })) {
    return invalid_argument("{} shape is {}, expected no negative size", name,
                            to_string(view.shape));
  }
  if (!addressable(view)) {
    return invalid_argument("{} has shape {} and strides {}, expected at most 2^56 bytes", name,
                            to_string(view.shape), to_string(view.strides));
  }
  return {};
}

}  // namespace

std::string_view name_of(Operator kind) {
  static constexpr std::string_view kNames[] = {"floor", "max", "select", "upsample_nearest3d"};
  return kNames[static_cast<int>(kind)];
}

std::string_view name_of(Operator kind, int operand) {
  static constexpr std::string_view kSelectNames[] = {"output", "condition", "a", "b"};
  return kind == Operator::kSelect || operand == kOutput ? kSelectNames[operand] : "input";
}

Status check_layouts(const Operands& operands, Device device) {
  for (int operand = 0; operand < operands.count(); ++operand) {
    SIGHTLINE_TRY(check_layout(operands.views[operand], name_of(operands.kind, operand), device));
  }
  return {};
}

}  // namespace sightline::ops
