// Which boxes are worth NMS, by their score, class and position.
//
// Positions are in the frame of the boxes; see boxes.hpp. Thresholds compare with scores as the
// head gives them. The types here are plain values, which threads may share while none changes
// them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "sightline/export.hpp"
#include "sightline/status.hpp"

namespace sightline {

inline constexpr std::size_t kMaxDistanceBands = 32;
/// The greatest label that may have a threshold of its own.
inline constexpr std::int32_t kMaxFilterLabel = 65535;

/// The thresholds for centres that are closer than `up_to` and in no earlier band.
struct DistanceBand {
  /// Metres from the origin, in the ground plane. Above that of the band before.
  float up_to = std::numeric_limits<float>::infinity();
  /// If set, it replaces the filter's thresholds in this band, those by class too.
  std::optional<float> score_threshold;
  /// By label. These come before all others.
  std::map<std::int32_t, float> class_thresholds;
};

/// No threshold is NaN.
struct CandidateFilter {
  /// Boxes that score less never enter NMS.
  float score_threshold = -std::numeric_limits<float>::infinity();
  /// Replaces `score_threshold` for boxes with these labels.
  std::map<std::int32_t, float> class_thresholds;
  /// Up to kMaxDistanceBands. If there are any, a box beyond the last is out of range.
  std::vector<DistanceBand> distance_bands;
  /// Least x, y and z, then greatest, in metres. A box whose centre lies outside is out of range;
  /// the ends count as inside.
  std::optional<std::array<float, 6>> center_range;
};

/// Names the first option that breaks a rule.
SIGHTLINE_API Status validate(const CandidateFilter& filter);

}  // namespace sightline
