#pragma once

#include "heads/head_tensor_list.hpp"
#include "sightline/head_options.hpp"

namespace sightline {

/// Fails if the grid or the stride breaks a rule.
Result<MapShape> map_shape(const DenseHeadOptions& options);

}  // namespace sightline
