#include "pipeline/nms_rules.hpp"

#include "core/errors.hpp"
#include "pipeline/config_rules.hpp"

namespace sightline {
namespace {

/// The nested settings join one after the other, so that a failure can name their key.
Status check_step(const std::string& path, const NmsStep& step, const PipelineConfig& config) {
  NmsOptions options = nms_options(step, config.runtime);
  options.on_sight = {};
  options.class_thresholds.clear();
  SIGHTLINE_TRY(within(path + ".", validate(options)));
  options.on_sight = step.on_sight;
  SIGHTLINE_TRY(within(path + ".on_sight.", validate(options)));
  options.class_thresholds = step.class_thresholds;
  const std::string by_class = path + ".class_thresholds";
  SIGHTLINE_TRY(within(by_class + ": ", validate(options)));

  if (!step.class_thresholds.empty() && !step.per_class) {
    return invalid_argument("{} is set, expected it only with per_class: true", by_class);
  }
  if (config.classes.empty()) return {};
  for (const auto& [label, threshold] : step.class_thresholds) {
    SIGHTLINE_TRY(check_range(by_class + ": a label", label, 0, last_label(config)));
  }
  return {};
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
