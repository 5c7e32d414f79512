#include "batch/cloud_advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/box_motion.hpp"
#include "core/errors.hpp"
#include "core/point_access.hpp"
#include "io/clouds/cloud_fields.hpp"
#include "kernels/common/point_screen.hpp"
#include "pipeline/cloud_checks.hpp"
#include "sightline/conversions.hpp"

namespace sightline::io::batch {
namespace {

struct SampledReturn {
  /// In the model's frame.
  Position at{};
  /// 0 if the cloud has none.
  double intensity = 0;
};

using Returns = std::vector<SampledReturn>;

/// Adds a sample of the scan's returns, with the intensities that its sensor's scale gives.
Status sample_returns(const Scan& scan, const PipelineConfig& config, Returns& returns) {
  constexpr std::int64_t kSampledPoints = 1000;
  const auto named =
      std::find_if(config.sensors.begin(), config.sensors.end(),
                   [&](const SensorConfig& each) { return each.name == scan.sensor; });
  const SensorConfig sensor = named == config.sensors.end() ? SensorConfig() : *named;
  const Pose& model_from_rig = config.preprocess.model_from_sensor;
  const Result<Pose> mount = scan.rig_from_sensor
                                 ? compose(model_from_rig, *scan.rig_from_sensor)
                                 : sensor.model_from_sensor.value_or(model_from_rig);
  SIGHTLINE_TRY(mount.status());
  const BoxMotion motion = BoxMotion::of(*mount);
  const PointsView& points = scan.points;
  // An odd stride meets every laser of a sensor.
  const std::int64_t stride = (points.count / kSampledPoints) | 1;
  for (std::int64_t index = 0; index < points.count; index += stride) {
    const std::optional<Position> at = return_at(points, index);
    if (!at) continue;
    const bool has_intensity = points.field_count > kIntensityField;
    const double intensity =
        has_intensity ? point_value<double>(points, index, kIntensityField) : 0;
    returns.push_back({motion.moved(*at), intensity * sensor.intensity_scale});
  }
  return {};
}

const PillarFeature* find_feature(const PipelineConfig& config, PillarQuantity quantity) {
  if (!config.pillar_features) return nullptr;
  for (const PillarFeature& feature : config.pillar_features->features) {
    if (feature.quantity == quantity) return &feature;
  }
  return nullptr;
}

void advise_on_range(const Returns& returns, const CloudRange& range, std::vector<Note>& advice) {
  const auto is_out = [&](const SampledReturn& point) { return !range.holds(point.at); };
  const double outside =
      static_cast<double>(std::count_if(returns.begin(), returns.end(), is_out)) /
      static_cast<double>(returns.size());
  // A range that looks only one way leaves out half of a full turn by design.
  const std::array<float, 6>& limits = range.limits;
  const bool all_round = limits[0] < 0 && limits[1] < 0 && limits[3] > 0 && limits[4] > 0;
  if (outside <= (all_round ? 0.5 : 0.75)) return;
  advice.push_back({"points out of range",
                    fmt::format("{:.0f}% of the points are out of range: {}; `sightline info` "
                                "shows their bounds",
                                outside * 100, range.text())});
}

/// Only for a config that does not state its model's range, which the Pipeline would enforce.
///
/// Models of single scans are trained on 0 to 1, as KITTI has it, and models with a time lag on
/// nuScenes' 0 to 255. A config that scales intensities down expects large ones.
void advise_on_intensity(const Returns& returns, const PipelineConfig& config,
                         std::vector<Note>& advice) {
  constexpr float kClearlyAboveOne = 2;
  const PillarFeature* const feature = find_feature(config, PillarQuantity::kIntensity);
  const bool is_read = config.pillar_features ? feature != nullptr : config.voxels.has_value();
  if (!is_read || config.preprocess.intensity_range) return;
  const float scale = config.preprocess.intensity_scale;
  const float gain = feature == nullptr ? scale : scale / std::abs(feature->scale);
  const bool merges_sweeps = config.preprocess.past_sweeps > 0 ||
                             find_feature(config, PillarQuantity::kTimeLag) != nullptr;
  float greatest = 0;
  for (const SampledReturn& point : returns) {
    if (std::isfinite(point.intensity)) greatest = std::max(greatest, widen(point.intensity));
  }
  const bool scales_down = gain * kClearlyAboveOne < 1;
  const auto add = [&](std::string_view expected, const std::string& better_scale) {
    advice.push_back(
        {"intensity range",
         fmt::format("intensity reaches {}, and the config does not state its model's "
                     "preprocess.intensity_range. Such a model usually expects {}; if so, set "
                     "preprocess.intensity_scale to {}",
                     greatest, expected, better_scale)});
  };
  if (!merges_sweeps && greatest * gain > kClearlyAboveOne) {
    const float full = greatest <= 255 ? 255 : std::max(greatest, 65535.0F);
    add("0 to 1", fmt::format("{:.7g}, for 0 to {}", scale / gain / full, full));
  } else if (greatest > 0 && greatest <= 1 && (scales_down || (merges_sweeps && gain <= 1))) {
    add("0 to 255", fmt::format("{:.4g}", scale * 255));
  }
}

}  // namespace

Result<std::vector<Note>> cloud_advice(const RigFrame& frame, const PipelineConfig& config,
                                       const Detections& detections) {
  std::vector<Note> advice;
  const DropCounts& dropped = detections.dropped;
  Returns returns;
  std::int64_t points = 0;
  bool lacks_intensity = false;
  for (const Scan& scan : frame.scans) {
    SIGHTLINE_TRY(sample_returns(scan, config, returns));
    points += scan.points.count;
    lacks_intensity |= scan.points.field_count <= kIntensityField;
  }
  if (points != 0 && dropped.non_finite_points + dropped.no_return_points == points) {
    advice.push_back({"no return", "every point is NaN, infinite or at 0, 0, 0"});
  }
  if (returns.empty()) return advice;
  if (dropped.out_of_range_points != 0) advise_on_range(returns, CloudRange(config), advice);
  advise_on_intensity(returns, config, advice);
  if (lacks_intensity && config.voxels && !config.pillar_features) {
    advice.push_back({"no intensity", "there is no intensity, so the voxels have none"});
  }
  return advice;
}

Result<std::vector<Note>> reading_advice(const PointCloud& cloud, const InputConfig& input) {
  const CloudSource& source = cloud.source;
  const std::string stated = counted(cloud.size(), "point", "points");
  if (source.has_uncounted_points && input.check_layout) {
    return invalid_argument(
        "{} bytes of further points follow the {} that the header states. Correct the header, {}",
        source.ignored_bytes, stated, kHowToInsist);
  }
  std::vector<Note> advice;
  std::vector<std::string> coarse = rounded_fields(cloud);
  // A run reads the points' times in full.
  const auto is_time = [](const std::string& text) {
    return is_time_field(std::string_view(text).substr(0, text.find(' ')));
  };
  coarse.erase(std::remove_if(coarse.begin(), coarse.end(), is_time), coarse.end());
  if (!coarse.empty()) {
    advice.push_back({"rounded fields", "rounding to float32 changes " + listed(coarse)});
  }
  if (!source.ignored_fields.empty()) {
    advice.push_back({"ignored fields", "fields not read: " + listed(source.ignored_fields)});
  }
  if (source.ignored_bytes != 0) {
    advice.push_back({"ignored bytes",
                      fmt::format("{} bytes follow the {} that the header states, and are not read",
                                  source.ignored_bytes, stated)});
  }
  return advice;
}

}  // namespace sightline::io::batch
