// Names and ranges of the NMS options.
#include <cmath>

#include "core/enum_names.hpp"
#include "core/errors.hpp"
#include "kernels/common/box_columns.hpp"
#include "sightline/nms.hpp"
#include "sightline/suppression.hpp"

namespace sightline {
namespace {

constexpr std::string_view kMetricNames[] = {"iou_bev", "iou_3d", "iou_aligned", "circle",
                                             "on_sight"};
constexpr std::string_view kStrategyNames[] = {"auto", "mask", "grid"};

/// `name()` is called only on failure.
template <class Name>
Status check_threshold(Metric metric, double threshold, const Name& name) {
  if (is_iou(metric)) {
    if (threshold >= 0 && threshold <= 1) return {};
    return invalid_argument("nms: {} is {}, expected 0 to 1 for {}", name(), threshold,
                            to_string(metric));
  }
  if (threshold >= 0 && std::isfinite(threshold)) return {};
  Status status = invalid_argument("nms: {} is {}, expected a finite distance of 0 or more metres",
                                   name(), threshold);
  if (metric != Metric::kOnSight || !std::isfinite(threshold)) return status;
  return invalid_argument("{}; if it is DrivingSDK's -t^2, pass t = {}", status.message(),
                          std::sqrt(-threshold));
}

Status check_sight(const OnSightOptions& sight) {
  struct Setting {
    std::string_view name;
    double value, least, most;
    std::string_view expected;
  };
  constexpr double kAny = std::numeric_limits<double>::max();
  const Setting settings[] = {
      {"sensor_x", sight.sensor_x, -kAny, kAny, "a finite position in metres"},
      {"sensor_y", sight.sensor_y, -kAny, kAny, "a finite position in metres"},
      {"sector_direction", sight.sector_direction, -kAny, kAny, "a finite angle in radians"},
      // 2π as people round it is still the full circle.
      {"sector_width", sight.sector_width, 0, 6.3, "0 to 2 pi radians"},
      {"max_distance", sight.max_distance, 0, kAny, "a finite distance of 0 or more metres"},
      {"max_heading_difference", sight.max_heading_difference, 0, kAny,
       "a finite angle of 0 or more radians"}};
  for (const Setting& setting : settings) {
    if (setting.value >= setting.least && setting.value <= setting.most) continue;
    return invalid_argument("nms: {} is {}, expected {}", setting.name, setting.value,
                            setting.expected);
  }
  return {};
}

Status check_count(std::string_view name, const std::optional<std::int64_t>& count) {
  if (count.value_or(0) >= 0) return {};
  return invalid_argument("nms: {} is {}, expected 0 or more", name, *count);
}

}  // namespace

std::string_view to_string(Metric metric) { return enum_name(metric, kMetricNames); }
std::string_view to_string(Strategy strategy) { return enum_name(strategy, kStrategyNames); }

Result<Metric> parse_metric(std::string_view name) {
  return parse_enum<Metric>("metric", name, kMetricNames);
}

Result<Strategy> parse_strategy(std::string_view name) {
  return parse_enum<Strategy>("strategy", name, kStrategyNames);
}

Status validate(const SuppressionRule& rule) {
  return catch_out_of_memory([&]() -> Status {
    if (to_string(rule.metric) == kUnknownName)
      return prefixed("nms", parse_metric(kUnknownName).status());
    SIGHTLINE_TRY(check_threshold(rule.metric, rule.threshold, [] { return "threshold"; }));
    for (const auto& entry : rule.class_thresholds) {
      SIGHTLINE_TRY(check_threshold(rule.metric, entry.second, [&] {
        return fmt::format("threshold of class {}", entry.first);
      }));
    }
    return check_sight(rule.on_sight);
  });
}

Status validate(const NmsOptions& options) {
  return catch_out_of_memory([&]() -> Status {
    SIGHTLINE_TRY(validate(static_cast<const SuppressionRule&>(options)));
    if (to_string(options.strategy) == kUnknownName) {
      return prefixed("nms", parse_strategy(kUnknownName).status());
    }
    SIGHTLINE_TRY(check_count("top_k", options.top_k));
    return check_count("max_keep", options.max_keep);
  });
}

}  // namespace sightline
