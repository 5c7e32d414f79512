// A step whose memory of earlier frames outlasts a change of its settings.
#pragma once

#include "sightline/step.hpp"

namespace sightline {

class RememberingStep : public Step {
 public:
  /// Copies the memory of a step that it replaces, if that is of its own kind. It comes before
  /// reserve(), and may throw std::bad_alloc.
  virtual void take_over(const Step& earlier) = 0;
};

}  // namespace sightline
