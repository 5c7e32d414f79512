#include "voxel/sensor_options.hpp"

#include <cmath>
#include <set>
#include <string>

#include "core/settings.hpp"
#include "voxel/scan_sequence.hpp"

namespace sightline {
namespace {

Status check_sensor(const SensorConfig& sensor) {
  SIGHTLINE_TRY(validate(own_options(sensor)));
  if (sensor.ego_box && sensor.ego_box->past_sweeps_only) {
    return bad_setting("ego_box.past_sweeps_only", true, "that only in preprocess.ego_box");
  }
  if (!(sensor.max_offset >= 0 && sensor.max_offset <= 1)) {
    return bad_setting("max_offset", sensor.max_offset, "0 to 1 seconds");
  }
  if (!sensor.point_times) return {};
  return within("point_times", check_point_times(*sensor.point_times));
}

}  // namespace

PreprocessOptions own_options(const SensorConfig& sensor) {
  PreprocessOptions options;
  options.model_from_sensor = sensor.model_from_sensor.value_or(Pose());
  options.intensity_scale = sensor.intensity_scale;
  options.ego_box = sensor.ego_box;
  return options;
}

Status check_point_times(const PointTimeOptions& options) {
  if (!options.unit || (std::isfinite(*options.unit) && *options.unit > 0)) return {};
  return bad_setting("unit", *options.unit, "seconds above 0");
}

Status check_sensors(const std::vector<SensorConfig>& sensors,
                     const PreprocessOptions& preprocess) {
  SIGHTLINE_TRY(check_length("sensors", sensors.size(), 0, kMaxSensors));
  std::set<std::string> names;
  for (const SensorConfig& sensor : sensors) {
    const std::string& name = sensor.name;
    if (name.empty() || name.find('.') != std::string::npos || !names.insert(name).second) {
      return bad_setting("sensors", "given the name " + in_quotes(name),
                         "names that differ, are not empty and have no dot");
    }
    SIGHTLINE_TRY(within(subkey("sensors", name), check_sensor(sensor)));
  }
  if (sensors.empty() || !scan_rule_of(preprocess).anchor) return {};
  return bad_setting("preprocess.model_from_sensor.translation",
                     bracketed(preprocess.model_from_sensor.translation),
                     "one near the origin beside sensors, whose own model_from_sensor can bring "
                     "map coordinates there");
}

}  // namespace sightline
