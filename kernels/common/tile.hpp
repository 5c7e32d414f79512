// The arithmetic of a Tiling.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/bits.hpp"
#include "sightline/mask.hpp"

namespace sightline {

/// There is at least one box and one core.
inline Tiling tile(std::int64_t box_count, bool float16, int cores) {
  constexpr std::int64_t kRowAlignment = 16;  // Whole 32-byte blocks of int16.
  constexpr std::int64_t kRepeatBytes = 256;
  Tiling tiling;
  tiling.key = float16 ? 2 : 1;
  tiling.box_count = box_count;
  tiling.aligned_count = round_up(box_count, kRowAlignment);
  tiling.padded_count = round_up(tiling.aligned_count, kRepeatBytes / (float16 ? 2 : 4));
  tiling.used_cores = static_cast<int>(std::min<std::int64_t>(box_count, cores));
  tiling.rows_per_core = tiling.rows_of_core(0, tiling.all_rows()).size();
  return tiling;
}

}  // namespace sightline
