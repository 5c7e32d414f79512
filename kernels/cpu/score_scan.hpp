// One pass over a head's class scores, at the speed of memory, for the slots that pass their cut.
#pragma once

#include <cstdint>

#include "kernels/common/head_plan.hpp"

namespace sightline::cpu {

/// Slots in rising order. Both arrays have room for every slot that is scanned, and one more.
struct PassingSlots {
  std::int32_t* slots = nullptr;
  float* raw_scores = nullptr;
  std::int32_t count = 0;
  /// Slots with a broken score, which are not listed.
  std::int32_t invalid = 0;
};

/// Appends the slots of one task.
void scan_scores(const HeadPlan& plan, const TaskMaps& maps, int task, PassingSlots& passing);

/// Lists the indices of the values from `least` up, and returns how many there are.
int list_from(const float* values, int count, float least, std::int32_t* indices);

}  // namespace sightline::cpu
