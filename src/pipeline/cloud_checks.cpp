#include "pipeline/cloud_checks.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/point_access.hpp"
#include "kernels/common/point_screen.hpp"

namespace sightline {
namespace {

constexpr int kGlancedPoints = 24;
/// Fewer returns tell nothing.
constexpr int kTellingReturns = 50;

/// Calls visit(index, position) for the returns among the sampled points. It stops after each
/// glance if has_seen_enough(). Returns how many of the cloud's points each sampled one stands for.
template <class Visit, class Enough>
double sample_cloud(const CloudSample& sample, const Visit& visit, const Enough& has_seen_enough) {
  const PointsView& points = sample.points;
  const auto most = static_cast<int>(std::min<std::int64_t>(points.count, kSampledPoints));
  int taken = 0;
  while (taken < most) {
    const std::int64_t index = sample.index_at(taken++);
    if (const std::optional<Position> at = return_at(points, index)) visit(index, *at);
    if (taken % kGlancedPoints == 0 && has_seen_enough()) break;
  }
  return static_cast<double>(points.count) / std::max(taken, 1);
}

/// How many sampled returns lie where, in the model's frame.
struct Whereabouts {
  int all = 0;
  /// Out of range, and beyond any lidar's reach. Of those, the ones that are no noise either.
  int far = 0;
  int remote = 0;
  /// On the sensor's cover or its vehicle. These are in none of the counts below.
  int close = 0;
  int covered = 0;
  int inside = 0;
  /// At a height of the range, a road or the sensor; under that; and within a building's height.
  int level = 0;
  int sunken = 0;
  int nearly_level = 0;
  /// Above or below the range, and more so than they are ahead or aside.
  int steep = 0;
  /// Close to the planes x = 0 and y = 0.
  std::array<int, 2> flat{};

  void add(const Position& at, const CloudRange& range, const Position& sensor) {
    constexpr double kRemote = 1000;
    constexpr double kVehicle = 3;
    constexpr double kBuilding = 30;
    const auto square = [](double value) { return value * value; };
    const auto [x, y, z] = at;
    const double reach = square(x) + square(y);
    ++all;
    if (!range.covers(at)) {
      far += static_cast<int>(reach > square(kBeyondLidars));
      remote += static_cast<int>(reach > square(kRemote));
    }
    if (square(x - sensor[0]) + square(y - sensor[1]) + square(z - sensor[2]) < square(kVehicle)) {
      ++close;
      return;
    }
    covered += static_cast<int>(range.covers(at));
    inside += static_cast<int>(range.holds(at));
    // A thin range may leave out the road, or all but the road, on purpose.
    const double bottom = std::min<double>(range.limits[2], -kVehicle);
    const double mount = sensor[2] < kVehicle ? std::max(sensor[2], 0.0) : 0;
    const double top = std::max<double>(range.limits[5], mount + 1);
    level += static_cast<int>(z >= bottom && z < top);
    sunken += static_cast<int>(z < bottom);
    nearly_level += static_cast<int>(z >= bottom - kBuilding && z < top + kBuilding);
    steep += static_cast<int>(!range.spans(at, 2) && square(z) > std::max(reach, square(5)));
    for (int axis = 0; axis < 2; ++axis) flat[axis] += static_cast<int>(std::abs(at[axis]) < 4);
  }

  int open() const { return all - close; }

  /// The range may be small, so the rest of the cloud must be off as well.
  bool is_off_in_height(bool is_dense) const {
    if (inside * 10 >= covered || close * 2 >= all) return false;
    if (!is_dense) return nearly_level * 10 < open();
    // A sensor whose lower beams are blocked sees little that is level, but it sees some.
    const bool may_be_blocked = sunken * 2 <= open() && inside * 100 >= covered;
    return level * (may_be_blocked ? 50 : 10) < open();
  }

  /// As in a camera's axes: long in z, and flat in x or y.
  bool is_on_its_side() const {
    return steep * 6 > all && std::max(flat[0], flat[1]) * 5 > open() * 4;
  }
};

Status check_intensities(const CloudSample& scan) {
  int returns = 0;
  int missing = 0;
  const auto count = [&](std::int64_t index, const Position& /*at*/) {
    ++returns;
    missing +=
        static_cast<int>(!std::isfinite(point_value<float>(scan.points, index, kIntensityField)));
  };
  sample_cloud(scan, count, [&] { return missing == 0; });
  if (returns < kTellingReturns || missing * 2 <= returns) return {};
  return invalid_argument(
      "{:.0f}% of the points have a NaN or infinite intensity, expected numbers for the model. "
      "Fill them in, {}",
      100.0 * missing / returns, kHowToInsist);
}

/// A ring number is whole, and a time stamp is far larger than any age.
Status check_time_lags(const CloudSample& sample) {
  float greatest = 0;
  bool all_whole = true;
  const auto note = [&](std::int64_t index, const Position& /*at*/) {
    const auto lag = point_value<float>(sample.points, index, kTimeLagField);
    if (!std::isfinite(lag)) return;
    greatest = std::max(greatest, std::abs(lag));
    all_whole = all_whole && std::floor(lag) == lag;
  };
  const auto are_ages = [&] { return greatest < (all_whole ? 7.0F : 1000.0F); };
  sample_cloud(sample, note, are_ages);
  if (are_ages()) return {};
  return invalid_argument(
      "the fifth value of a point reaches {}, expected the sweep's age in seconds, since "
      "preprocess.time_lag is 'input'. Set that to 'stamps' for a ring number or a time stamp, {}",
      greatest, kHowToInsist);
}

}  // namespace

CloudChecks::CloudChecks(const PipelineConfig& config, bool has_intensity_feature)
    : mount_{{}, config.preprocess.model_from_sensor},
      has_voxels_(config.voxels.has_value()),
      has_intensity_feature_(has_intensity_feature),
      takes_time_lag_(config.preprocess.time_lag == TimeLag::kInput) {
  // Such a sensor stays where it is, whatever the rig's mount.
  for (const SensorConfig& sensor : config.sensors) {
    if (sensor.model_from_sensor) mount_.judges_height = false;
  }
  const bool has_maps = has_bev_grid(config.head.type) && !config.head.make;
  if (has_voxels_ || has_maps) ground_.emplace(config, range_.emplace(config));
}

Status CloudChecks::run(const ScanSamples& samples, const DropCounts& dropped) const {
  const std::int64_t rays = samples.given.points.count - dropped.no_return_points;
  const std::int64_t kept = rays - dropped.non_finite_points - dropped.ego_points;
  if (has_intensity_feature_ && dropped.non_finite_points * 2 > rays) {
    SIGHTLINE_TRY(check_intensities(samples.given));
  }
  if (kept < kTellingReturns) return {};
  if (takes_time_lag_) SIGHTLINE_TRY(check_time_lags(samples.model));
  const bool is_mostly_in_range = has_voxels_ && dropped.out_of_range_points * 6 < kept;
  if (range_ && !is_mostly_in_range) SIGHTLINE_TRY(check_place(samples.model));
  return check_ground(samples.model, mount_);
}

Status CloudChecks::check_ground(const CloudSample& scan, const SampledMount& mount) const {
  const std::optional<std::string> fault =
      ground_ ? ground_->find_fault(scan, mount) : std::nullopt;
  return fault ? invalid_argument("{}, {}", *fault, kHowToInsist) : Status();
}

Status CloudChecks::check_place(const CloudSample& sample) const {
  const Position& sensor = mount_.model_from_sensor.translation;
  Whereabouts seen;
  // A user who has moved a map to the origin has chosen a part of it.
  const auto is_placed = [&] { return seen.inside > 0 && is_map_offset(sensor); };
  const double weight = sample_cloud(
      sample, [&](std::int64_t /*index*/, const Position& at) { seen.add(at, *range_, sensor); },
      [&] {
        const bool is_upright = seen.level * 4 > seen.open() || seen.close * 3 > seen.all * 2;
        return seen.all * 2 >= kGlancedPoints && is_upright && seen.steep * 24 < seen.all &&
               (seen.far * 8 < seen.all || is_placed());
      });
  if (seen.all < kTellingReturns) return {};
  const bool is_dense = seen.open() * weight >= kDenseReturns;
  if ((is_dense ? seen.far : seen.remote) * 2 > seen.all && !is_placed()) {
    return invalid_argument(
        "{:.0f}% of the points are more than {} m away, expected metres around the sensor: {}. "
        "Convert millimetres to metres, bring map coordinates to the origin with "
        "preprocess.model_from_sensor, {}",
        100.0 * seen.far / seen.all, kBeyondLidars, range_->text(), kHowToInsist);
  }
  const bool is_turned = is_dense && seen.is_on_its_side() && seen.inside < seen.covered;
  if (!is_turned && !seen.is_off_in_height(is_dense)) return {};
  const std::optional<std::string> fault = ground_->find_fault(sample, mount_);
  return invalid_argument(
      "{:.0f}% of the points over the range lie above or below it, expected z up and the ground "
      "within it: {}. {}, {}",
      100 - 100.0 * seen.inside / seen.covered, range_->text(),
      fault ? "Here " + *fault : "Turn or lift them with preprocess.model_from_sensor",
      kHowToInsist);
}

}  // namespace sightline
