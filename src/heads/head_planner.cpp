#include "heads/head_planner.hpp"

#include <algorithm>
#include <cmath>

#include "core/trigonometry.hpp"
#include "heads/head_rules.hpp"
#include "kernels/common/head_scores.hpp"

namespace sightline {
namespace {

PlannedHead start_plan(const DenseHeadOptions& options, const CandidateFilter& filter) {
  PlannedHead head;
  head.shape = *map_shape(options);
  head.filter = FilterTable(filter, options.strict_threshold);
  head.plan = std::make_unique<HeadPlan>();
  HeadPlan& plan = *head.plan;
  plan.rows = head.shape.rows;
  plan.columns = head.shape.columns;
  plan.filter = head.filter.rule();
  plan.sigmoid = options.sigmoid;
  plan.width_first = options.size_order == SizeOrder::kWidthLengthHeight;
  plan.z_at_bottom = options.z_origin == ZOrigin::kBottom;
  plan.yaw_sign = options.clockwise_yaw ? -1 : 1;
  plan.yaw_offset = options.yaw_offset;
  return head;
}

void start_task(HeadPlan& plan) { plan.tasks[plan.task_count++].first_class = plan.class_count; }

HeadClass& add_class(PlannedHead& head, std::int32_t label) {
  HeadPlan& plan = *head.plan;
  const int task = plan.task_count - 1;
  ++plan.tasks[task].class_count;
  const float cut = raw_score_reaching(plan, head.filter.lowest_threshold(label));
  return plan.classes[plan.class_count++] = {label, task, cut};
}

void set_top_k(std::optional<std::int64_t> top_k, HeadPlan& plan) {
  const std::int64_t slots = plan.slot_count();
  plan.top_k = static_cast<std::int32_t>(std::min(top_k.value_or(slots), slots));
}

void place_anchors(const AnchorHeadOptions& options, HeadPlan& plan) {
  const std::array<float, 4> range = options.anchor_range.value_or(
      std::array{options.range[0], options.range[1], options.range[3], options.range[4]});
  const bool on_ends = options.placing == AnchorPlacing::kRangeEnds;
  for (int axis = 0; axis < 2; ++axis) {
    const int count = axis == 0 ? plan.columns : plan.rows;
    const double span = double{range[axis + 2]} - range[axis];
    plan.step[axis] = span / (on_ends ? std::max(count - 1, 1) : count);
    plan.origin[axis] = range[axis] + (on_ends ? 0 : plan.step[axis] / 2);
  }
  for (const Anchor& anchor : options.anchors) {
    const double size[] = {anchor.size[0], anchor.size[1], anchor.size[2]};
    for (const float rotation : anchor.rotations) {
      const Direction direction = direction_at(rotation);
      plan.anchors[plan.anchor_count++] = {{size[0], size[1], size[2]},
                                           std::sqrt(size[0] * size[0] + size[1] * size[1]),
                                           anchor.bottom + (plan.z_at_bottom ? 0 : size[2] / 2),
                                           rotation,
                                           direction.cos,
                                           direction.sin};
    }
  }
}

float value_or_zero(const std::map<std::int32_t, float>& by_class, std::int32_t label) {
  const auto found = by_class.find(label);
  return found == by_class.end() ? 0 : found->second;
}

std::vector<std::string> extra_names(const CenterHeadOptions& options) {
  std::vector<std::string> names;
  if (options.velocity) names = {"vx", "vy"};
  if (!options.variances) return names;
  names.insert(names.end(), {"var_x", "var_y", "var_z", "var_dx", "var_dy", "var_dz", "var_yaw"});
  if (options.velocity) names.insert(names.end(), {"var_vx", "var_vy"});
  return names;
}

std::int64_t most_peaks(const HeadPlan& plan) {
  std::int64_t most = 0;
  for (int task = 0; task < plan.task_count; ++task) {
    const int each = plan.best_class_only ? 1 : plan.tasks[task].class_count;
    most += std::min(plan.cells() * each, plan.top_k);
  }
  return plan.top_k_per_task ? most : std::min<std::int64_t>(most, plan.top_k);
}

}  // namespace

PlannedHead plan_head(const AnchorHeadOptions& options, const CandidateFilter& filter) {
  PlannedHead head = start_plan(options, filter);
  HeadPlan& plan = *head.plan;
  start_task(plan);
  for (int label = 0; label < options.class_count; ++label) add_class(head, label);
  place_anchors(options, plan);
  set_top_k(options.top_k, plan);
  plan.cos_sin_yaw = options.yaw_coding == AnchorYaw::kCosSin;
  plan.multi_label = options.multi_label;
  plan.direction = options.direction;
  plan.extra_count = static_cast<int>(options.extras.size());
  head.tensors = expected_tensors(options);
  head.extra_names = options.extras;
  head.max_candidates = std::int64_t{plan.top_k} * (options.multi_label ? options.class_count : 1);
  return head;
}

PlannedHead plan_head(const CenterHeadOptions& options, const CandidateFilter& filter) {
  PlannedHead head = start_plan(options, filter);
  HeadPlan& plan = *head.plan;
  for (const std::vector<std::int32_t>& task : options.tasks) {
    start_task(plan);
    for (const std::int32_t label : task) {
      HeadClass& added = add_class(head, label);
      added.rescoring = value_or_zero(options.iou_rescoring, label);
      added.min_yaw_norm = value_or_zero(options.min_yaw_norm, label);
    }
  }
  for (int axis = 0; axis < 2; ++axis) {
    plan.origin[axis] = options.range[axis];
    plan.step[axis] = double{options.voxel_size[axis]} * options.stride;
  }
  plan.top_k_per_task = options.top_k_per_task.has_value();
  set_top_k(plan.top_k_per_task ? options.top_k_per_task : options.top_k, plan);
  plan.best_class_only = options.best_class_only;
  plan.log_sizes = options.log_sizes;
  plan.sine_first = options.yaw_channels == YawChannels::kSinCos;
  plan.variances = options.variances;
  head.tensors = expected_tensors(options);
  head.extra_names = extra_names(options);
  plan.extra_count = static_cast<int>(head.extra_names.size());
  head.max_candidates = most_peaks(plan);
  return head;
}

}  // namespace sightline
