// The operands of a public call, and the checks that every operator makes of them.
#pragma once

#include <string_view>

#include "kernels/common/operation.hpp"
#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace sightline::ops {

struct Operands {
  Operator kind = Operator::kFloor;
  PerOperand<ConstTensorView> views;

  int count() const { return kind == Operator::kSelect ? 4 : 2; }
};

/// The names in the public API, for messages.
std::string_view name_of(Operator kind);
std::string_view name_of(Operator kind, int operand);

/// Checks each view's type, device, shape and strides. After that, no size or offset overflows.
Status check_layouts(const Operands& operands, Device device);

}  // namespace sightline::ops
