#include "voxel/pose_transform.hpp"

#include <Eigen/Geometry>

#include "core/elementary.hpp"

namespace sightline {
namespace {

Eigen::Quaterniond rotation_of(const Pose& pose) {
  const auto& [w, x, y, z] = pose.rotation_wxyz;
  return Eigen::Quaterniond(w, x, y, z).normalized();
}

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

Pose relative_pose(const Pose& world_from_a, const Pose& world_from_b) {
  const Eigen::Quaterniond a_from_world = rotation_of(world_from_a).conjugate();
  const Eigen::Quaterniond rotation = a_from_world * rotation_of(world_from_b);
  const Eigen::Vector3d shift =
      a_from_world * (translation_of(world_from_b) - translation_of(world_from_a));
  return {{shift.x(), shift.y(), shift.z()},
          {rotation.w(), rotation.x(), rotation.y(), rotation.z()}};
}

// The logarithm of the relative pose. The frame travels along an arc, of which its shift is a
// chord.
Twist screw_between(const Pose& world_from_earlier, const Pose& world_from_later, double seconds) {
  constexpr double kTinySine = 1e-5;
  const Pose step = relative_pose(world_from_earlier, world_from_later);
  Eigen::Quaterniond rotation = rotation_of(step);
  if (rotation.w() < 0) rotation.coeffs() *= -1;
  const double sine = rotation.vec().norm();
  const bool is_tiny = sine < kTinySine;
  const double half = elementary::atan2(sine, rotation.w());
  const Eigen::Vector3d turn = rotation.vec() * (is_tiny ? 2 : 2 * half / sine);
  const double bend = is_tiny ? 1.0 / 12 : (1 - half * rotation.w() / sine) / (4 * half * half);
  const Eigen::Vector3d chord = translation_of(step);
  const Eigen::Vector3d aside = turn.cross(chord);
  Twist twist;
  Eigen::Map<Eigen::Vector3d>(twist.linear.data()) =
      (chord - aside / 2 + bend * turn.cross(aside)) / seconds;
  Eigen::Map<Eigen::Vector3d>(twist.angular.data()) = turn / seconds;
  return twist;
}

}  // namespace sightline
