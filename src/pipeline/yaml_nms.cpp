#include "pipeline/yaml_nms.hpp"

namespace sightline {
namespace {

using yaml::Classes;
using yaml::Section;

void read_on_sight(Section& section, OnSightOptions& options) {
  section.optional("sensor_x", options.sensor_x);
  section.optional("sensor_y", options.sensor_y);
  section.optional("sector_direction", options.sector_direction);
  section.optional("sector_width", options.sector_width);
  section.optional("max_distance", options.max_distance);
  section.optional("max_heading_difference", options.max_heading_difference);
  section.optional("wrap_heading", options.wrap_heading);
}

/// A number, class names with numbers, or a list with a number for each task.
void read_limit(Section& section, std::string_view key, const Classes& classes, GroupLimit& limit) {
  struct Target {
    const Classes& classes;
    GroupLimit& limit;
  } target{classes, limit};
  section.optional(
      key, target, +[](yaml::Value& value, Target& to) {
        if (value.kind() == yaml::TreeNode::Kind::kMap)
          return value.read(to.limit.by_class, to.classes);
        if (value.kind() == yaml::TreeNode::Kind::kList) return value.read(to.limit.by_task);
        value.read(to.limit.each);
      });
}

void read_nms_step(Section& section, const Classes& classes, NmsStep& step) {
  section.required("metric", step.metric, parse_metric);
  section.optional("task_thresholds", step.task_thresholds);
  if (step.task_thresholds.empty()) {
    section.required("threshold", step.threshold);
  } else {
    section.optional("threshold", step.threshold);
  }
  section.optional("per_class", step.per_class);
  section.optional("per_task", step.per_task);
  section.optional("class_thresholds", step.class_thresholds, classes);
  section.optional("top_k", step.top_k);
  section.optional("max_keep", step.max_keep);
  read_limit(section, "top_k_per_group", classes, step.top_k_per_group);
  read_limit(section, "max_keep_per_group", classes, step.max_keep_per_group);
  section.optional("dropped_boxes_suppress", step.dropped_boxes_suppress);
  section.optional("max_center_distance", step.max_center_distance);
  section.optional("separate_classes", step.separate_classes, classes);
  if (step.metric == Metric::kOnSight) {
    section.optional("on_sight", step.on_sight, read_on_sight);
  } else {
    section.forbid("on_sight", "it only with metric: on_sight");
  }
}

void read_relabel_rule(Section& section, const Classes& classes, RelabelRule& rule) {
  section.required("from", rule.from, classes);
  section.required("to", rule.to, classes);
  section.optional("min_area", rule.min_area);
  section.optional("max_area", rule.max_area);
}

}  // namespace

void read_nms_steps(Section& section, PipelineConfig& config) {
  section.required("nms", config.nms, with_classes(read_nms_step, config.classes));
  section.optional("relabel", config.relabel, with_classes(read_relabel_rule, config.classes));
}

}  // namespace sightline
