// What a Pipeline does with its candidates. docs/nms-steps.md describes each key.
//
// Units and axes are those of boxes.hpp. Thresholds are as in suppression.hpp. The types here are
// plain values, which threads may share while none changes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "sightline/suppression.hpp"

namespace sightline {

inline constexpr std::size_t kMaxNmsSteps = 16;

/// The most boxes that each class or task may have. No count is negative.
struct GroupLimit {
  /// For every group that has no count of its own. Unset for no limit.
  std::optional<std::int64_t> each;
  /// By label; only with NmsStep::per_class.
  std::map<std::int32_t, std::int64_t> by_class;
  /// One for each task, or none; only with NmsStep::per_task.
  std::vector<std::int64_t> by_task;

  bool is_set() const { return each || !by_class.empty() || !by_task.empty(); }
};

/// One NMS pass over what the step before it kept. Its result is one list by falling score, equal
/// scores by rising candidate index.
struct NmsStep : SuppressionRule {
  /// Only boxes of one class suppress each other. `class_thresholds` needs this.
  bool per_class = false;
  /// Only this many of the best valid boxes, of all classes together, enter the step.
  std::optional<std::int64_t> top_k;
  /// The step keeps at most this many, of all classes together.
  std::optional<std::int64_t> max_keep;

  /// Only boxes of one of the centre head's tasks suppress each other. Not with `per_class`.
  bool per_task = false;
  /// One for each task, in place of `threshold`, or none. Needs `per_task`.
  std::vector<double> task_thresholds;
  /// As `top_k` and `max_keep`, within each class or task. Each applies before its overall twin.
  GroupLimit top_k_per_group;
  GroupLimit max_keep_per_group;

  /// A box goes if any better box that entered the step suppresses it, even one that was dropped.
  bool dropped_boxes_suppress = false;
  /// Boxes whose centres are farther apart in the ground plane, in metres, are no pair.
  std::optional<double> max_center_distance;
  /// In a step across classes, boxes with these labels pair only with their own class.
  std::vector<std::int32_t> separate_classes;
};

/// Gives a detection of class `from` the class `to` if its footprint, dx · dy in float32, lies
/// between the two areas. They are square metres, and both ends count as inside.
struct RelabelRule {
  std::int32_t from = 0;
  std::int32_t to = 0;
  double min_area = 0;
  double max_area = std::numeric_limits<double>::infinity();
};

}  // namespace sightline
