#include "bev/levelling.hpp"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "bev/sampled_return.hpp"
#include "core/errors.hpp"
#include "core/point_access.hpp"
#include "sightline/eigen.hpp"
#include "sightline/ground.hpp"

namespace sightline {
namespace {

/// The sensor's axis that is taken to look ahead. All vectors are in its own frame.
Eigen::Vector3d forward_axis(const Eigen::Vector3d& up, const Eigen::Vector3d& along_road) {
  if (std::abs(up.x()) > 0.95) return {0, 0, -std::copysign(1.0, up.x())};
  const bool is_camera = up.y() < -0.9 && std::abs(along_road.z()) > std::abs(along_road.x());
  return is_camera ? Eigen::Vector3d::UnitZ() : Eigen::Vector3d::UnitX();
}

/// Its columns point ahead, to the left and up.
Eigen::Matrix3d upright_axes(const Eigen::Vector3d& up, const Eigen::Vector3d& ahead) {
  Eigen::Matrix3d axes;
  axes.col(1) = up.cross(ahead).normalized();
  axes.col(0) = axes.col(1).cross(up);
  axes.col(2) = up;
  return axes;
}

}  // namespace

const GroundSample& GroundSampler::read(int points) {
  const auto turns = static_cast<int>(std::min<std::int64_t>(cloud_.points.count, kSampledPoints));
  for (; turn_ < turns && sample_.count < points; ++turn_) {
    const std::optional<Position> at = return_at(cloud_.points, cloud_.index_at(turn_));
    if (!at) continue;
    const auto offset = [&](int axis) {
      return offset_from_point_.apply(axis, (*at)[0], (*at)[1], (*at)[2]);
    };
    sample_.add({offset(0), offset(1), offset(2)});
  }
  return sample_;
}

double tilt_of(const GroundPlane& ground) {
  return std::atan2(std::hypot(ground.up[0], ground.up[1]), ground.up[2]);
}

std::array<double, 4> levelled_rotation(const Pose& mount, const GroundPlane& ground) {
  const Eigen::Matrix3d old = to_eigen(mount).linear();
  const Eigen::Vector3d up = old.transpose() * Eigen::Vector3d(ground.up.data());
  const Eigen::Vector3d forward =
      forward_axis(up, old.transpose() * Eigen::Vector3d(ground.along.data()));
  Eigen::Vector3d heading = old * forward;
  if (std::abs(heading.z()) > 0.95) heading = old.col(0);
  if (std::abs(heading.z()) > 0.95) heading = Eigen::Vector3d::UnitX();

  const Eigen::Quaterniond turn(Eigen::Matrix3d(upright_axes(Eigen::Vector3d::UnitZ(), heading) *
                                                upright_axes(up, forward).transpose()));
  std::array<double, 4> wxyz{turn.w(), turn.x(), turn.y(), turn.z()};
  const double scale = std::copysign(1e4, turn.w());
  for (double& value : wxyz) value = std::round(value * scale) / 1e4 + 0.0;  // Never -0.
  return wxyz;
}

Result<std::optional<GroundFit>> fit_ground(const PointsView& points) {
  return catch_out_of_memory([&]() -> Result<std::optional<GroundFit>> {
    SIGHTLINE_TRY(check_host_points("fit_ground", points));
    const CloudSample cloud{points};
    const std::optional<GroundPlane> ground = fit_ground_plane(GroundSampler(cloud, {}).read());
    if (!ground) return std::optional<GroundFit>();
    return std::optional(
        GroundFit{ground->height, tilt_of(*ground), levelled_rotation({}, *ground)});
  });
}

}  // namespace sightline
