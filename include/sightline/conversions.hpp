// Boxes in other frames and in the data sets' conventions. docs/conversions.md has the formulas.
//
// Lengths are metres and angles radians. The arithmetic is float64, and each float32 result is
// rounded once. No angle is wrapped. A value that is not finite spoils only its own box. Any thread
// may call these, and only failures and KittiCamera::create allocate.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "sightline/boxes.hpp"
#include "sightline/detections.hpp"
#include "sightline/export.hpp"
#include "sightline/points.hpp"
#include "sightline/status.hpp"

namespace sightline {

/// Moves z from the centre to the middle of the bottom face, where mmdetection3d has it. Nothing
/// else in this library takes such boxes.
SIGHTLINE_API Box to_bottom_z(Box box);
SIGHTLINE_API Boxes to_bottom_z(Boxes boxes);
/// Moves z back to the centre.
SIGHTLINE_API Box from_bottom_z(Box box);
SIGHTLINE_API Boxes from_bottom_z(Boxes boxes);

struct MovingBox {
  Box box;
  /// Metres a second along the axes of the box's frame.
  float vx = 0, vy = 0;
};

/// Fails unless the translation is finite and the quaternion's length is within 0.01 of 1.
SIGHTLINE_API Status validate(const Pose& pose);
/// From a 4 x 4 matrix, row by row, with the translation in its last column. Fails unless it is
/// rigid, up to a rounding to three decimals.
SIGHTLINE_API Result<Pose> pose_from_matrix(const std::array<double, 16>& rows);
/// The same matrix, of a valid pose.
SIGHTLINE_API Result<std::array<double, 16>> matrix_from_pose(const Pose& pose);
/// A Pose::rotation_wxyz that turns by `roll` about x, then by `pitch` about the fixed y, and then
/// by `yaw` about the fixed z, as ROS and URDF do. An angle that is not finite gives NaN.
SIGHTLINE_API std::array<double, 4> rotation_from_rpy(double roll, double pitch, double yaw);
/// Gives a_from_c. Compose poses before applying them, so that boxes are rounded only once.
SIGHTLINE_API Result<Pose> compose(const Pose& a_from_b, const Pose& b_from_c);
/// Gives b_from_a.
SIGHTLINE_API Result<Pose> inverse(const Pose& a_from_b);

/// Moves boxes into another frame. A failure changes nothing.
///
/// A box stays upright and keeps its size: under roll or pitch its centre moves exactly, and its
/// heading and velocity are the turned ones as seen from above. Yaw changes by at most π.
SIGHTLINE_API Status apply_pose(const Pose& new_from_old, Box& box);
SIGHTLINE_API Status apply_pose(const Pose& new_from_old, MovingBox& box);
SIGHTLINE_API Status apply_pose(const Pose& new_from_old, Boxes& boxes);
/// This also turns the extras "vx" and "vy". The extras "var_x", "var_y", "var_z", "var_vx" and
/// "var_vy" become the variances along the new axes, taking the old ones as independent. Other
/// extras stay. It fails if an x comes without its y or a y without its x, or if one of these has
/// not a number for each box. Those of integers become float64. A table that has an origin gets
/// a new one, as below; the stamp and pose of its frame stay as they are.
SIGHTLINE_API Status apply_pose(const Pose& new_from_old, Candidates& candidates);
/// The same, but the table gets an origin whenever its new centres need one: see origin.hpp. Use
/// this to move boxes into map coordinates.
SIGHTLINE_API Status apply_pose_with_origin(const Pose& new_from_old, Candidates& candidates);

/// The geometry of a nuScenes annotation or result. Float64, since global coordinates are large.
struct NuScenesBox {
  /// The centre.
  std::array<double, 3> translation{0, 0, 0};
  /// Width, length and height: dy, dx and dz.
  std::array<double, 3> size{0, 0, 0};
  /// A unit quaternion. It keeps the roll and pitch of a pose.
  std::array<double, 4> rotation_wxyz{1, 0, 0, 0};
  std::array<double, 2> velocity{0, 0};
};

/// Fails only for a pose that is not valid. The default pose stays in the box's frame.
SIGHTLINE_API Result<NuScenesBox> to_nuscenes(const MovingBox& box,
                                              const Pose& global_from_lidar = {});
/// Gives an upright box with a yaw from -π to π. Also fails if the box's translation and rotation
/// are no valid Pose.
SIGHTLINE_API Result<MovingBox> from_nuscenes(const NuScenesBox& box,
                                              const Pose& global_from_lidar = {});

/// Three lines of a KITTI calibration file, row-major as they stand there.
struct KittiCalibration {
  std::array<double, 12> p2{};
  std::array<double, 9> r0_rect{};
  std::array<double, 12> tr_velo_to_cam{};
};

/// The 3D fields of a KITTI label, in the rectified camera's frame: x right, y down and z forward.
struct KittiObject {
  double height = 0, width = 0, length = 0;
  /// The middle of the bottom face.
  std::array<double, 3> location{0, 0, 0};
  /// The heading about y; 0 points along +x.
  double rotation_y = 0;
  /// The heading as seen along the ray to the object.
  double alpha = 0;
};

/// In pixels from the centre of the top left one.
struct ImageBox {
  double left = 0, top = 0, right = 0, bottom = 0;
};

/// Metres. What lies nearer to the camera's plane, or behind it, is cut off before projection.
inline constexpr double kMinImageDepth = 0.1;

/// Converts between the lidar's frame and KITTI's left colour camera.
/// For a lidar within 2° of KITTI's own mount, headings follow OpenPCDet's formulas, which ignore
/// the calibration. For any other they are turned by it. Copies share their unchanging state.
class KittiCamera {
 public:
  /// Fails unless all values are finite, P2 has positive focal lengths, and the other two hold
  /// rotations that take the lidar's z to within 45° of the camera's up.
  SIGHTLINE_API static Result<KittiCamera> create(const KittiCalibration& calibration);

  /// In both, the box's centre counts from `origin`.
  SIGHTLINE_API KittiObject to_kitti(const Box& box, const Origin& origin = {}) const;
  /// Does not read alpha.
  SIGHTLINE_API Box from_kitti(const KittiObject& object, const Origin& origin = {}) const;

  /// The extent of the object's picture, clamped to 0 to width - 1 and 0 to height - 1, so that it
  /// has no area if the object lies beside the image. Nothing if the object is wholly nearer than
  /// kMinImageDepth or not finite, or if the image has no pixels.
  SIGHTLINE_API std::optional<ImageBox> image_box(const KittiObject& object, int image_width,
                                                  int image_height) const;

  /// Whether a point of the lidar's frame lies ahead of the camera and within its image.
  SIGHTLINE_API bool sees(double x, double y, double z, int image_width, int image_height) const;

 private:
  struct Matrices;
  explicit KittiCamera(std::shared_ptr<const Matrices> matrices);
  std::shared_ptr<const Matrices> matrices_;
};

}  // namespace sightline
