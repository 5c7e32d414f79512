// nuScenes' classes, attributes and boxes, as its writer and its scores share them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/box_motion.hpp"
#include "sightline/conversions.hpp"
#include "sightline/io/nuscenes.hpp"

namespace sightline::io {

struct NuScenesClass {
  std::string_view name;
  /// Only boxes nearer to the vehicle are scored, in metres.
  double range;
  /// The attribute that a result gets at rest and in motion.
  std::string_view resting, moving;
  bool is_tracked = true;

  std::string_view attribute_at(const std::array<double, 2>& velocity) const;
};

inline constexpr std::array<NuScenesClass, 10> kNuScenesClasses{{
    {"car", 50, "vehicle.parked", "vehicle.moving"},
    {"truck", 50, "vehicle.parked", "vehicle.moving"},
    {"construction_vehicle", 50, "vehicle.parked", "vehicle.moving", false},
    {"bus", 50, "vehicle.stopped", "vehicle.moving"},
    {"trailer", 50, "vehicle.parked", "vehicle.moving"},
    {"barrier", 30, "", "", false},
    {"motorcycle", 40, "cycle.without_rider", "cycle.with_rider"},
    {"bicycle", 40, "cycle.without_rider", "cycle.with_rider"},
    {"pedestrian", 40, "pedestrian.standing", "pedestrian.moving"},
    {"traffic_cone", 30, "", "", false},
}};

/// The place of exactly this name in kNuScenesClasses.
std::optional<std::uint8_t> nuscenes_class_number(std::string_view name);
/// The failure that lists the classes.
Status unknown_nuscenes_class(std::string_view name);
/// In any letter case.
Result<NuScenesClass> find_nuscenes_class(std::string_view name);
/// 0 for the empty name.
Result<std::uint8_t> nuscenes_attribute_number(std::string_view name);

/// What is scored of an annotation or a result.
struct GlobalBox {
  std::array<double, 3> centre{}, size{};
  double yaw = 0;
  /// NaN if it is not known.
  std::array<double, 2> velocity{};
  double score = 0;
  /// The numbers above.
  std::uint8_t kind = 0, attribute = 0;

  /// Fails for a size that is not above 0, and for a quaternion of zeros.
  Status set_geometry(const NuScenesBox& box);
};

class BicycleRack {
 public:
  /// Of a box that GlobalBox::set_geometry takes.
  explicit BicycleRack(const NuScenesBox& box);
  bool holds(const std::array<double, 3>& point) const;

 private:
  /// Unset if its numbers overflow, and it then holds nothing.
  std::optional<BoxMotion> rack_from_global_;
  std::array<double, 3> size_;
};

/// One moment of the benchmark.
struct NuScenesSample {
  /// The vehicle's position on the ground.
  std::array<double, 2> ego{};
  /// Only those that have lidar or radar points.
  std::vector<GlobalBox> labels;
  std::vector<BicycleRack> racks;
  std::vector<GlobalBox> results;
};

/// The rows that a submission takes, best first. Adds to `counts`.
std::vector<std::int64_t> rows_to_submit(const BoxTable& table, bool tracking,
                                         NuScenesCounts& counts);
/// The extra "vx" or "vy", or 0 if it is absent or not finite.
float submitted_velocity(const BoxTable& table, std::string_view name, std::int64_t row);

}  // namespace sightline::io
