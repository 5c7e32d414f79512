// What a cluster is: a road user that a prior describes, or the vehicle that carries the sensor.
//
// The sensor is at 0, 0, and a cluster has at least one cell.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "heads/geometric/appearance.hpp"
#include "heads/obstacles/outline.hpp"
#include "sightline/geometric_head.hpp"

namespace sightline::obstacles {

/// A cluster has a prior's class if it fits at least this well.
inline constexpr float kLeastFit = 0.4F;
/// The vehicle's own returns lie within this distance of a sensor.
inline constexpr float kVehicleReach = 3;

struct PriorFit {
  geometric::Appearance seen;
  /// The axis of the footprint along which the object's length lies.
  int length_axis;
  std::int32_t label;
  /// From kLeastFit to 1.
  float score;
};

std::optional<PriorFit> fit_priors(const StandingCell* cells, int count,
                                   const std::vector<ClassPrior>& priors);

/// Whether it hovers close to the sensor, and either surrounds that or lies flat below it, as a
/// roof or a bonnet does. Anything upright beside the vehicle is an obstacle.
bool is_own_vehicle(const StandingCell* cells, int count, float sensor_z);

}  // namespace sightline::obstacles
