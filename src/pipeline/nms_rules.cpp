#include "pipeline/nms_rules.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "pipeline/config_rules.hpp"

namespace sightline {
namespace {

Status check_label(std::string_view name, std::int32_t label, const PipelineConfig& config) {
  if (config.classes.empty()) {
    return invalid_argument("{} is {}, expected one of 'classes', which is not set", name, label);
  }
  return check_range(name, label, 0, last_label(config));
}

/// For a map by label. With no classes, any label will do.
template <class Map>
Status check_by_class(const std::string& path, const Map& values, const NmsStep& step,
                      const PipelineConfig& config) {
  if (!values.empty() && !step.per_class) {
    return invalid_argument("{} is set, expected it only with per_class: true", path);
  }
  if (config.classes.empty()) return {};
  for (const auto& entry : values) {
    SIGHTLINE_TRY(check_label(path + ": a label", entry.first, config));
  }
  return {};
}

/// For a list with a value for each task.
Status check_by_task(const std::string& path, std::size_t count, const NmsStep& step,
                     const PipelineConfig& config) {
  const std::size_t tasks = config.head.center.tasks.size();
  if (count == 0 || (step.per_task && count == tasks)) return {};
  if (!step.per_task) {
    return invalid_argument("{} is a list, expected one only with per_task: true", path);
  }
  return invalid_argument("{} is a list of {}, expected {}, one for each of the head's tasks", path,
                          count, tasks);
}

Status check_grouping(const std::string& path, const NmsStep& step, const PipelineConfig& config) {
  if (step.per_task && config.head.type != HeadType::kCenter) {
    return invalid_argument(
        "{}.per_task is true, expected it only with a center head; a head of type {} has no tasks",
        path, to_string(config.head.type));
  }
  if (step.per_task && step.per_class) {
    return invalid_argument("{}.per_task is true, expected only one of per_task and per_class",
                            path);
  }
  if (!step.separate_classes.empty() && (step.per_task || step.per_class)) {
    return invalid_argument(
        "{}.separate_classes is set, expected it only without per_class and per_task", path);
  }
  for (std::size_t index = 0; index < step.separate_classes.size(); ++index) {
    SIGHTLINE_TRY(check_label(fmt::format("{}.separate_classes.{}", path, index),
                              step.separate_classes[index], config));
  }
  if (!step.per_task) return {};
  for (const std::vector<std::int32_t>& task : config.head.center.tasks) {
    for (const std::int32_t label : task) {
      SIGHTLINE_TRY(check_label("head.tasks: a label", label, config));
    }
  }
  return {};
}

/// The nested settings join one after the other, so that a failure can name their key.
Status check_thresholds(const std::string& path, const NmsStep& step,
                        const PipelineConfig& config) {
  NmsOptions options = nms_options(step, config.runtime);
  options.on_sight = {};
  options.class_thresholds.clear();
  SIGHTLINE_TRY(within(path + ".", validate(options)));
  options.on_sight = step.on_sight;
  SIGHTLINE_TRY(within(path + ".on_sight.", validate(options)));
  options.class_thresholds = step.class_thresholds;
  const std::string by_class = path + ".class_thresholds";
  SIGHTLINE_TRY(within(by_class + ": ", validate(options)));
  SIGHTLINE_TRY(check_by_class(by_class, step.class_thresholds, step, config));

  const std::string by_task = path + ".task_thresholds";
  for (std::size_t task = 0; task < step.task_thresholds.size(); ++task) {
    options.threshold = step.task_thresholds[task];
    SIGHTLINE_TRY(within(fmt::format("{}.{}: ", by_task, task), validate(options)));
  }
  return check_by_task(by_task, step.task_thresholds.size(), step, config);
}

Status check_count(std::string_view name, std::int64_t count) {
  if (count >= 0) return {};
  return invalid_argument("{} is {}, expected 0 or more", name, count);
}

Status check_limit(const std::string& path, const GroupLimit& limit, const NmsStep& step,
                   const PipelineConfig& config) {
  if (limit.each && !step.per_class && !step.per_task) {
    return invalid_argument("{} is set, expected it only with per_class or per_task", path);
  }
  SIGHTLINE_TRY(check_by_class(path, limit.by_class, step, config));
  SIGHTLINE_TRY(check_by_task(path, limit.by_task.size(), step, config));
  for (const auto& [label, count] : limit.by_class) {
    SIGHTLINE_TRY(check_count(fmt::format("{}: the count of class {}", path, label), count));
  }
  for (std::size_t task = 0; task < limit.by_task.size(); ++task) {
    SIGHTLINE_TRY(check_count(fmt::format("{}.{}", path, task), limit.by_task[task]));
  }
  return check_count(path, limit.each.value_or(0));
}

Status check_step(const std::string& path, const NmsStep& step, const PipelineConfig& config) {
  SIGHTLINE_TRY(check_grouping(path, step, config));
  SIGHTLINE_TRY(check_thresholds(path, step, config));
  SIGHTLINE_TRY(check_limit(path + ".top_k_per_group", step.top_k_per_group, step, config));
  SIGHTLINE_TRY(check_limit(path + ".max_keep_per_group", step.max_keep_per_group, step, config));
  const double distance = step.max_center_distance.value_or(0);
  if (distance >= 0) return {};
  return invalid_argument("{}.max_center_distance is {}, expected 0 or more metres", path,
                          distance);
}

Status check_relabel(const std::string& path, const RelabelRule& rule,
                     const PipelineConfig& config) {
  SIGHTLINE_TRY(check_label(path + ".from", rule.from, config));
  SIGHTLINE_TRY(check_label(path + ".to", rule.to, config));
  if (rule.min_area < 0 || !std::isfinite(rule.min_area)) {
    return invalid_argument("{}.min_area is {}, expected a finite area of 0 or more square metres",
                            path, rule.min_area);
  }
  if (rule.max_area >= rule.min_area) return {};
  return invalid_argument("{}.max_area is {}, expected at least min_area, {}", path, rule.max_area,
                          rule.min_area);
}

}  // namespace

Status check_nms(const PipelineConfig& config) {
  if (config.nms.empty() || config.nms.size() > kMaxNmsSteps) {
    return invalid_argument("nms is a list of {}, expected 1 to {} steps", config.nms.size(),
                            kMaxNmsSteps);
  }
  for (std::size_t index = 0; index < config.nms.size(); ++index) {
    SIGHTLINE_TRY(check_step(fmt::format("nms.{}", index), config.nms[index], config));
  }
  for (std::size_t index = 0; index < config.relabel.size(); ++index) {
    SIGHTLINE_TRY(check_relabel(fmt::format("relabel.{}", index), config.relabel[index], config));
  }
  return {};
}

NmsOptions nms_options(const NmsStep& step, const RuntimeConfig& runtime) {
  NmsOptions options;
  static_cast<SuppressionRule&>(options) = step;
  options.top_k = step.top_k;
  options.max_keep = step.max_keep;
  options.strategy = runtime.strategy;
  return options;
}

}  // namespace sightline
