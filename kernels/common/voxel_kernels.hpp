// Voxels, pillar features and scatter on a device.
#pragma once

namespace sightline {

class VoxelKernels {
 public:
  virtual ~VoxelKernels() = default;
};

}  // namespace sightline
