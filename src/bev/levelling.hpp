// From a scan to its ground, and from that to the mount that levels it. Nothing here allocates.
#pragma once

#include "bev/ground_plane.hpp"
#include "kernels/common/rigid_transform.hpp"
#include "sightline/frame_context.hpp"

namespace sightline {

/// Fills a GroundSample from a cloud. It refers to the cloud.
class GroundSampler {
 public:
  /// `offset_from_point` takes the cloud's points into level axes about the sensor.
  GroundSampler(const CloudSample& cloud, const RigidTransform& offset_from_point)
      : cloud_(cloud), offset_from_point_(offset_from_point) {}

  /// Reads on until the sample has that many points, or the cloud's turns are over.
  const GroundSample& read(int points = kSampledPoints);

 private:
  const CloudSample& cloud_;
  RigidTransform offset_from_point_;
  int turn_ = 0;
  GroundSample sample_;
};

double tilt_of(const GroundPlane& ground);

/// The mount's rotation with another roll and pitch, so that `ground`, which is given in the axes
/// that the mount leads to, comes out level. It is rounded for a config.
std::array<double, 4> levelled_rotation(const Pose& mount, const GroundPlane& ground);

}  // namespace sightline
