#include "voxel/rigid_transform.hpp"

#include <fmt/format.h>

#include <Eigen/Geometry>
#include <cmath>

#include "core/errors.hpp"

namespace sightline {
namespace {

Eigen::Quaterniond quaternion_of(const Pose& pose) {
  const auto& [w, x, y, z] = pose.rotation_wxyz;
  return {w, x, y, z};
}

Eigen::Quaterniond rotation_of(const Pose& pose) { return quaternion_of(pose).normalized(); }

Eigen::Vector3d translation_of(const Pose& pose) {
  return Eigen::Vector3d(pose.translation.data());
}

RigidTransform to_transform(const Eigen::Quaterniond& rotation, const Eigen::Vector3d& shift) {
  const Eigen::Matrix3d matrix = rotation.toRotationMatrix();
  RigidTransform transform;
  for (int row = 0; row < 3; ++row) {
    transform.rows[row] = {matrix(row, 0), matrix(row, 1), matrix(row, 2), shift[row]};
  }
  return transform;
}

}  // namespace

Status check_pose(std::string_view name, const Pose& pose) {
  constexpr double kLengthTolerance = 0.01;
  if (!translation_of(pose).allFinite()) {
    return invalid_argument("preprocess: {}.translation is [{}], expected finite numbers", name,
                            fmt::join(pose.translation, ", "));
  }
  if (std::abs(quaternion_of(pose).norm() - 1) <= kLengthTolerance) return {};
  return invalid_argument(
      "preprocess: {}.rotation_wxyz is [{}], expected a quaternion whose length is within {} of 1",
      name, fmt::join(pose.rotation_wxyz, ", "), kLengthTolerance);
}

RigidTransform to_transform(const Pose& pose) {
  return to_transform(rotation_of(pose), translation_of(pose));
}

RigidTransform model_from_past(const Pose& model_from_sensor, const Pose& world_from_sensor,
                               const Pose& world_from_past) {
  const Eigen::Quaterniond model_from_world =
      rotation_of(model_from_sensor) * rotation_of(world_from_sensor).conjugate();
  // The two large translations cancel before anything multiplies them.
  const Eigen::Vector3d travel =
      translation_of(world_from_past) - translation_of(world_from_sensor);
  return to_transform(model_from_world * rotation_of(world_from_past),
                      model_from_world * travel + translation_of(model_from_sensor));
}

}  // namespace sightline
