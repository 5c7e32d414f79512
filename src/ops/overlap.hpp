// Whether strided elements share memory. Views that only interleave, such as two columns of one
// table, do not. The question is NP-hard, so for strides too tangled to settle within about a
// millisecond the answer is that they may.
#pragma once

#include "kernels/common/operation.hpp"
#include "sightline/tensor.hpp"

namespace sightline::ops {

/// Whether two elements of a view, whose layout is checked, may have the same address.
bool may_overlap_itself(const ConstTensorView& view);

/// Whether the output and an input may have a byte in common.
bool may_overlap_output(const Operation& operation, const OperandData& data, int input);

/// Whether each step of the loop reads from an input exactly the bytes that it writes.
bool is_in_place(const Operation& operation, const OperandData& data, int input);

}  // namespace sightline::ops
