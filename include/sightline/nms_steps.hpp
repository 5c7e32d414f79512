// What a Pipeline does with its candidates. docs/configuration.md describes each key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "sightline/suppression.hpp"

namespace sightline {

inline constexpr std::size_t kMaxNmsSteps = 16;

/// One NMS pass over what the step before it kept.
struct NmsStep : SuppressionRule {
  /// Only boxes of one class suppress each other. `class_thresholds` needs this.
  bool per_class = false;
  /// Only this many of the best valid boxes, of all classes together, enter the step.
  std::optional<std::int64_t> top_k;
  /// The step keeps at most this many, of all classes together.
  std::optional<std::int64_t> max_keep;
};

}  // namespace sightline
