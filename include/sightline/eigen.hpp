// Eigen maps over boxes and points, and views of Eigen's matrices. Opt-in: no other header needs
// Eigen, so link Eigen3::Eigen to use this one.
//
// Units and axes are those of boxes.hpp. Maps and views own nothing, and any thread may make them.
#pragma once

#include <Eigen/Core>
#include <Eigen/Geometry>
#include <type_traits>

#include "sightline/boxes.hpp"
#include "sightline/conversions.hpp"
#include "sightline/points.hpp"
#include "sightline/status.hpp"

namespace sightline {

using BoxMatrix = Eigen::Matrix<float, kBoxFields, Eigen::Dynamic, Eigen::RowMajor>;
using BoxesMap = Eigen::Map<BoxMatrix, Eigen::Unaligned, Eigen::OuterStride<>>;
using ConstBoxesMap = Eigen::Map<const BoxMatrix, Eigen::Unaligned, Eigen::OuterStride<>>;
using ConstPointsMap = Eigen::Map<const Eigen::Matrix3Xf, Eigen::Unaligned, Eigen::OuterStride<>>;

/// [7, N], valid until the boxes grow.
inline BoxesMap as_eigen(Boxes& boxes) {
  return {boxes.field(BoxField::kX), kBoxFields, boxes.size(), {boxes.capacity()}};
}
inline ConstBoxesMap as_eigen(const Boxes& boxes) {
  return {boxes.field(BoxField::kX), kBoxFields, boxes.size(), {boxes.capacity()}};
}

/// [3, N]. Fails unless x, y and z are adjacent, aligned float32 values on the host.
inline Result<ConstPointsMap> as_eigen(const PointsView& points) {
  constexpr std::int64_t kBytes = sizeof(float);
  const char* first = static_cast<const char*>(points.data) + points.fields[0].offset;
  bool mappable = points.device == Device{} && points.field_count >= 3 &&
                  points.step % kBytes == 0 &&
                  reinterpret_cast<std::uintptr_t>(first) % kBytes == 0;
  for (int axis = 0; axis < 3; ++axis) {
    mappable = mappable && points.fields[axis].type == DataType::kFloat32 &&
               points.fields[axis].offset == points.fields[0].offset + axis * kBytes;
  }
  if (!mappable) {
    return Status(StatusCode::kUnsupported,
                  "as_eigen: x, y and z must be adjacent, aligned float32 values on the host");
  }
  return ConstPointsMap(reinterpret_cast<const float*>(first), 3, points.count,
                        {points.step / kBytes});
}

/// Views a float [7, N] matrix, map or block, of either storage order, without a copy.
template <class Derived>
BoxesView boxes_view(const Eigen::DenseBase<Derived>& matrix) {
  static_assert(Derived::RowsAtCompileTime == kBoxFields,
                "boxes are the columns of a 7-row matrix");
  static_assert(std::is_same_v<typename Derived::Scalar, float>, "boxes are float32");
  const Derived& boxes = matrix.derived();
  return {boxes.data(), DataType::kFloat32, boxes.cols(), boxes.rowStride(), boxes.colStride(), {}};
}

inline Eigen::Isometry3d to_eigen(const Pose& pose) {
  const auto& [w, x, y, z] = pose.rotation_wxyz;
  return Eigen::Translation3d(Eigen::Vector3d(pose.translation.data())) *
         Eigen::Quaterniond(w, x, y, z).normalized();
}

inline Pose to_pose(const Eigen::Isometry3d& transform) {
  const Eigen::Quaterniond rotation(transform.linear());
  const Eigen::Vector3d shift = transform.translation();
  return {{shift.x(), shift.y(), shift.z()},
          {rotation.w(), rotation.x(), rotation.y(), rotation.z()}};
}

/// For every target that conversions.hpp moves by a Pose.
template <class Target>
Status apply_pose(const Eigen::Isometry3d& new_from_old, Target& target) {
  return apply_pose(to_pose(new_from_old), target);
}

}  // namespace sightline
