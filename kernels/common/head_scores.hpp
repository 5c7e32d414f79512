// Which slots of a head are worth decoding, from their class scores alone.
#pragma once

#include <cfloat>

#include "core/elementary.hpp"
#include "kernels/common/head_plan.hpp"

namespace sightline {

/// A slot's best class, as an index into the plan's classes.
struct Peak {
  float raw_score;
  int class_index;
  /// kPass, kLowScore or kInvalid.
  Verdict verdict;
};

SIGHTLINE_PORTABLE float score_of(const HeadPlan& plan, float raw_score) {
  return plan.sigmoid ? elementary::sigmoid(raw_score) : raw_score;
}

/// NaN or +∞. Networks mask a class with -∞.
SIGHTLINE_PORTABLE bool is_broken(float raw_score) { return !(raw_score <= FLT_MAX); }

/// The best of a task's classes, whose scores start at `first_channel`. The lower class wins a tie,
/// and the first broken score wins outright.
SIGHTLINE_PORTABLE Peak best_class(const HeadPlan& plan, const HeadMap& scores, SlotPlace place,
                                   int first_channel) {
  const HeadTask task = plan.tasks[place.task];
  Peak best{0, task.first_class, Verdict::kLowScore};
  bool any_passes = false;
  for (int channel = 0; channel < task.class_count; ++channel) {
    const int index = task.first_class + channel;
    const float raw = read_channel(scores, place, first_channel + channel);
    if (is_broken(raw)) return {raw, index, Verdict::kInvalid};
    if (channel == 0 || raw > best.raw_score) best = {raw, index, Verdict::kLowScore};
    any_passes = any_passes || raw >= plan.classes[index].cut;
  }
  if (plan.multi_label ? any_passes : best.raw_score >= plan.classes[best.class_index].cut) {
    best.verdict = Verdict::kPass;
  }
  return best;
}

SIGHTLINE_PORTABLE Peak find_peak(const HeadPlan& plan, const TaskMaps& maps, SlotPlace place) {
  const HeadMap& scores = maps.of[kScoreMap];
  if (plan.anchored()) return best_class(plan, scores, place, place.kind * plan.class_count);
  if (plan.best_class_only) {
    const Peak best = best_class(plan, scores, place, 0);
    return best.class_index == place.kind ? best : Peak{0, place.kind, Verdict::kLowScore};
  }
  const float raw = read_channel(scores, place, place.kind - plan.tasks[place.task].first_class);
  if (is_broken(raw)) return {raw, place.kind, Verdict::kInvalid};
  return {raw, place.kind,
          raw >= plan.classes[place.kind].cut ? Verdict::kPass : Verdict::kLowScore};
}

/// The least raw score whose score is at least `score`; +∞ if no finite one is.
inline float raw_score_reaching(const HeadPlan& plan, float score) {
  if (!plan.sigmoid) return score;
  // Counts the floats from -∞ to +∞.
  const auto nth_float = [](std::int64_t n) {
    return bit_cast<float>(static_cast<std::uint32_t>(n < 0 ? 0x80000000 - n : n));
  };
  std::int64_t low = -0x7F800000;
  for (std::int64_t high = 0x7F800000; low < high;) {
    const std::int64_t middle = low + (high - low) / 2;
    if (elementary::sigmoid(nth_float(middle)) >= score) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return nth_float(low);
}

}  // namespace sightline
