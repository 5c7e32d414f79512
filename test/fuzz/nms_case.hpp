// Any bytes as a call of NMS.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "sightline/nms.hpp"

namespace sightline::fuzz {

struct NmsCase {
  /// They may break a rule.
  NmsOptions options;
  /// Of arbitrary bits, or alike enough to overlap.
  Candidates candidates;
  /// The same boxes as float16 [N, 7], if that is how they are passed.
  std::vector<Float16> half_boxes;
  /// Chooses the instruction set and the context.
  unsigned variant = 0;

  CandidatesView view() const;
};

NmsCase make_nms_case(std::string_view input);

}  // namespace sightline::fuzz
