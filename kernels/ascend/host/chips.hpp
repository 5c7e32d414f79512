// Which operators and types each chip runs on its vector cores.
#pragma once

#include <string_view>

#include "kernels/common/operation.hpp"

namespace sightline::ascend {

/// The 910_93 counts as a 910B.
enum class Chip { k910B, k950, k910, k310P, k610Lite, kOther };

/// From aclrtGetSocName().
Chip chip_named(std::string_view name);

/// `type` is that of the values: the input's, or for select that of a and b.
bool runs_on_vector_cores(Chip chip, Operator kind, DataType type);

}  // namespace sightline::ascend
