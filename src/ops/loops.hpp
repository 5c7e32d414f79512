// From checked operands to the loop nest that kernels run.
#pragma once

#include "kernels/common/operation.hpp"
#include "ops/operands.hpp"

namespace sightline::ops {

/// An axis for each of the shape's. Operands line up at their last axes, and one that lacks an
/// axis or has a size of 1 on it is broadcast. An empty shape gives one axis of size 0.
Loop broadcast_loop(const Operands& operands, const Dims& shape);

/// Drops, turns, sorts and merges axes so that operand `lead` is walked forwards through memory in
/// the longest possible rows. Elements pair up as before.
Loop simplified(const Loop& loop, int lead);

}  // namespace sightline::ops
