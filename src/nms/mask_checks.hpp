// What the mask kernel and the reduction ask of a tiling and a mask.
#pragma once

#include <cstdint>
#include <string_view>

#include "sightline/mask.hpp"

namespace sightline {

/// Fails unless make_tiling could have made it.
Status check_tiling(std::string_view operation, const Tiling& tiling);

/// Fails unless `mask` is dense int16 [rows, aligned_count] on `device`.
Status check_mask(std::string_view operation, const ConstTensorView& mask, std::int64_t rows,
                  const Tiling& tiling, Device device);

}  // namespace sightline
