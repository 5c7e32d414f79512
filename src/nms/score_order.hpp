// The order in which NMS visits boxes.
#pragma once

#include <cstdint>

#include "core/scratch.hpp"
#include "kernels/common/box_access.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

/// One of checked scores.
inline float score_at(const ConstTensorView& scores, std::int64_t index) {
  return float_at(scores.data, scores.type, index * scores.strides[0]);
}

/// Sorts indices by falling score, equal scores by rising index; -0 equals 0.
class ScoreOrder {
 public:
  /// Throws std::bad_alloc.
  void reserve(std::int64_t count);

  /// `scores` is checked, not empty, and within the reserved count. Returns how many are not NaN;
  /// indices() then starts with those.
  std::int32_t sort(const ConstTensorView& scores);

  std::int32_t* indices() const { return indices_.data(); }

 private:
  Scratch<std::uint32_t> keys_;
  Scratch<std::uint64_t> entries_[2];
  Scratch<std::uint32_t> histograms_;
  Scratch<std::int32_t> indices_;
};

}  // namespace sightline
