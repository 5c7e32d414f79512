// IoU and whole NMS, for boxes that lie on a device.
#pragma once

namespace sightline {

class PairKernels {
 public:
  virtual ~PairKernels() = default;
};

}  // namespace sightline
