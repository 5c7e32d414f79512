#pragma once

namespace sightline {

class OperatorKernels {
 public:
  virtual ~OperatorKernels() = default;
};

}  // namespace sightline
