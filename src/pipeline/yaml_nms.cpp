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

void read_nms_step(Section& section, const Classes& classes, NmsStep& step) {
  section.required("metric", step.metric, parse_metric);
  section.required("threshold", step.threshold);
  section.optional("per_class", step.per_class);
  section.optional("class_thresholds", step.class_thresholds, classes);
  section.optional("top_k", step.top_k);
  section.optional("max_keep", step.max_keep);
  if (step.metric == Metric::kOnSight) {
    section.optional("on_sight", step.on_sight, read_on_sight);
  } else {
    section.forbid("on_sight", "it only with metric: on_sight");
  }
}

}  // namespace

void read_nms_steps(Section& section, PipelineConfig& config) {
  section.required("nms", config.nms, with_classes(read_nms_step, config.classes));
}

}  // namespace sightline
