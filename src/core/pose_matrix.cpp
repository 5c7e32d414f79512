#include <fmt/format.h>

#include <Eigen/Geometry>
#include <cmath>

#include "core/elementary.hpp"
#include "core/errors.hpp"
#include "sightline/conversions.hpp"
#include "sightline/eigen.hpp"

namespace sightline {
namespace {

/// The same bits on every machine, which the C library's sine and cosine do not promise.
elementary::UnitVector half_angle(double angle) {
  if (!std::isfinite(angle)) return {NAN, NAN};
  int quarters = 0;
  const double rest = std::remquo(angle / 2, kPi / 2, &quarters);
  return elementary::unit_vector(static_cast<std::uint64_t>(quarters), rest);
}

}  // namespace

std::array<double, 4> rotation_from_rpy(double roll, double pitch, double yaw) {
  const elementary::UnitVector r = half_angle(roll), p = half_angle(pitch), y = half_angle(yaw);
  return {
      r.cos * p.cos * y.cos + r.sin * p.sin * y.sin, r.sin * p.cos * y.cos - r.cos * p.sin * y.sin,
      r.cos * p.sin * y.cos + r.sin * p.cos * y.sin, r.cos * p.cos * y.sin - r.sin * p.sin * y.cos};
}

Result<Pose> pose_from_matrix(const std::array<double, 16>& rows) {
  return catch_out_of_memory([&]() -> Result<Pose> {
    constexpr double kRoundingOfFiles = 0.003;
    const Eigen::Matrix4d matrix = Eigen::Matrix4d(rows.data()).transpose();
    const Eigen::Matrix3d rotation = matrix.topLeftCorner<3, 3>();
    const auto refuse = [&](const char* rule) {
      return invalid_argument("the matrix is [{}], row by row, expected {}", join(rows, ", "),
                              rule);
    };
    if (!matrix.allFinite()) return refuse("finite numbers");
    if (!(matrix.row(3) - Eigen::RowVector4d::UnitW()).isZero(1e-6))
      return refuse("a last row of 0, 0, 0, 1, and the translation in the last column");
    if (!rotation.isUnitary(kRoundingOfFiles) || rotation.determinant() < 0)
      return refuse("a rotation and a translation, with no scale, shear or mirroring");
    Pose pose = to_pose(Eigen::Isometry3d(matrix));
    Eigen::Map<Eigen::Vector4d>(pose.rotation_wxyz.data()).normalize();
    return pose;
  });
}

Result<std::array<double, 16>> matrix_from_pose(const Pose& pose) {
  return catch_out_of_memory([&]() -> Result<std::array<double, 16>> {
    SIGHTLINE_TRY(validate(pose));
    std::array<double, 16> rows{};
    Eigen::Map<Eigen::Matrix4d>(rows.data()) = to_eigen(pose).matrix().transpose();
    return rows;
  });
}

}  // namespace sightline
