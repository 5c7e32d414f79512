#include "pipeline/ground_check.hpp"

#include <algorithm>
#include <cmath>

#include "bev/levelling.hpp"
#include "core/errors.hpp"
#include "sightline/eigen.hpp"
#include "voxel/pose_transform.hpp"

namespace sightline {
namespace {

/// In metres. Loads, kerbs and changes of slope move the ground by less.
constexpr double kGroundTolerance = 0.8;

/// A car's anchor stands on the ground, or in some published configs a metre above it. Those of
/// people are further off.
std::optional<double> lowest_vehicle_anchor(const HeadConfig& head) {
  std::optional<double> lowest;
  if (head.type != HeadType::kAnchor || head.make) return lowest;
  for (const Anchor& anchor : head.anchor.anchors) {
    if (!anchor.further_bottoms.empty()) return std::nullopt;
    const float length = std::max(anchor.size[0], anchor.size[1]);
    if (length < 2.5F || length > 5.5F) continue;
    lowest = std::min<double>(lowest.value_or(anchor.bottom), anchor.bottom);
  }
  return lowest;
}

double to_centimetres(double metres) { return std::round(metres * 100) / 100 + 0.0; }

/// Turns the mount about `pivot`, which is in the model's frame.
void level_mount(const GroundPlane& ground, const Position& pivot, Pose& mount) {
  const Eigen::Vector3d centre(pivot.data());
  const Eigen::Vector3d in_scan = to_eigen(mount).inverse() * centre;
  mount.rotation_wxyz = levelled_rotation(mount, ground);
  if (pivot == mount.translation) return;
  const Eigen::Vector3d shift = centre - to_eigen(mount).linear() * in_scan;
  for (int axis = 0; axis < 3; ++axis) mount.translation[axis] = to_centimetres(shift[axis]);
}

/// As an override, which is also a line of YAML but for the equals sign.
std::string mount_setting(std::string_view sensor, const Pose& mount) {
  std::string parts;
  if (mount.rotation_wxyz != Pose().rotation_wxyz) {
    parts = "rotation_wxyz: " + bracketed(mount.rotation_wxyz);
  }
  if (mount.translation != Pose().translation) {
    parts += (parts.empty() ? "translation: " : ", translation: ") + bracketed(mount.translation);
  }
  return fmt::format("{}{}.model_from_sensor={{{}}}", sensor.empty() ? "preprocess" : "sensors.",
                     sensor, parts);
}

}  // namespace

GroundCheck::GroundCheck(const PipelineConfig& config, const CloudRange& range)
    : range_(range), own_slope_(config.voxels ? 0 : config.bev.max_ground_slope) {
  if (const std::optional<float> stated = config.preprocess.ground_z) {
    source_ = Source::kStated;
    usual_ = *stated;
    lowest_ = usual_ - kGroundTolerance;
    highest_ = usual_ + kGroundTolerance;
    return;
  }
  // A thin range may leave out the road, or all but the road, on purpose.
  constexpr double kHeadroom = 3;
  const double bottom = range.limits[2];
  const double top = range.limits[5];
  lowest_ = std::min(bottom, -kHeadroom);
  highest_ = std::max(top - kHeadroom, 0.4);
  // The published models have the ground a metre under the middle of their range.
  usual_ = std::clamp((bottom + top) / 2 - (config.voxels ? 0.9 : kUsualMountHeight), lowest_ + 0.5,
                      highest_ - 0.4);
  const std::optional<double> anchor = lowest_vehicle_anchor(config.head);
  if (!anchor || *anchor < bottom || *anchor > top) return;
  source_ = Source::kAnchors;
  usual_ = *anchor;
  lowest_ = std::max(lowest_, usual_ - 1 - kGroundTolerance);
  highest_ = usual_ + kGroundTolerance;
}

bool GroundCheck::is_tilted(const GroundPlane& ground) const {
  if (!ground.surrounds) return ground.is_steeper_than(std::max(kSteepestStreet, own_slope_));
  if (own_slope_ == 0) return ground.is_steeper_than(kSteepestLean);
  // The BEV stage loses such a ground, and what stands on it, whether it is a tilt or a hill.
  constexpr double kFitError = 0.035;
  return ground.is_steeper_than(std::max<double>(own_slope_, BevOptions().max_ground_slope) +
                                kFitError);
}

std::string GroundCheck::expected_height() const {
  const auto usual = static_cast<float>(usual_);
  if (source_ == Source::kStated)
    return fmt::format("about {}, as preprocess.ground_z says", usual);
  if (source_ == Source::kAnchors) {
    return fmt::format(
        "about {}, where the head's anchors stand, unless preprocess.ground_z says otherwise",
        usual);
  }
  return fmt::format("{:.3g} to {:.3g}, since {}", lowest_, highest_, range_.text());
}

std::optional<std::string> GroundCheck::find_fault(const CloudSample& scan,
                                                   const SampledMount& mount) const {
  constexpr int kGlance = 56;
  // A gentler slope ahead still tells the height under the sensor.
  constexpr double kNearlyLevel = 0.07;
  if (scan.points.count < kDenseReturns) return std::nullopt;
  Pose cured = mount.model_from_sensor;
  const Position pivot = is_map_offset(cured.translation) ? Position{} : cured.translation;
  RigidTransform offset_from_point = mount.is_applied ? RigidTransform() : to_transform(cured);
  for (int axis = 0; axis < 3; ++axis) offset_from_point.rows[axis][3] -= pivot[axis];

  GroundSampler sampler(scan, offset_from_point);
  const std::optional<float> layer = glance_at_ground(sampler.read(kGlance));
  if (layer && (!mount.judges_height || admits(pivot[2] + *layer))) return std::nullopt;
  const GroundSample& sample = sampler.read();
  if (sample.count * scan.points.count < std::int64_t{kDenseReturns} * kSampledPoints) {
    return std::nullopt;
  }
  const std::optional<GroundPlane> ground = fit_ground_plane(sample);
  if (!ground) return std::nullopt;

  const bool tilted = is_tilted(*ground);
  const double z = pivot[2] - ground->height;
  const bool tells_height = ground->is_underfoot && mount.judges_height &&
                            (tilted || ground->surrounds || !ground->is_steeper_than(kNearlyLevel));
  const bool misplaced = tells_height && !admits(z);
  if (!tilted && !misplaced) return std::nullopt;

  if (tilted) level_mount(*ground, pivot, cured);
  if (misplaced) cured.translation[2] = to_centimetres(cured.translation[2] + usual_ - z);
  const std::string fault =
      tilted ? fmt::format("tilted by {:.0f} degrees, expected z up", tilt_of(*ground) * 180 / kPi)
             : fmt::format("at z = {}, expected {}", to_centimetres(z), expected_height());
  return fmt::format("the ground is {}. Set {}", fault, mount_setting(mount.sensor, cured));
}

}  // namespace sightline
