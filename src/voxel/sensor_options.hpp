// The rules of a config's sensors.
#pragma once

#include <vector>

#include "sightline/sensors.hpp"

namespace sightline {

/// Its keys are those of the options themselves.
Status check_point_times(const PointTimeOptions& options);
/// `preprocess` is valid.
Status check_sensors(const std::vector<SensorConfig>& sensors, const PreprocessOptions& preprocess);

/// What a sensor does to its points, as if it were preprocessing.
PreprocessOptions own_options(const SensorConfig& sensor);

}  // namespace sightline
