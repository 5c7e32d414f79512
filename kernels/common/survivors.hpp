// The result of greedy NMS over boxes that are in visiting order.
#pragma once

#include <cstdint>

namespace sightline {

/// Boxes are named by rank: their place in that order.
struct Survivors {
  std::int32_t max_keep = 0;
  /// Room for min(max_keep, boxes).
  std::int32_t* kept = nullptr;
  /// Null, or an entry for each box, of which those of suppressed boxes are written.
  std::int32_t* suppressor = nullptr;

  std::int32_t kept_count = 0;
  std::int32_t beyond_max_keep = 0;
};

}  // namespace sightline
