// How the vehicle moves, from the poses of its frames.
#pragma once

#include <cstdint>
#include <optional>

#include "sightline/sensors.hpp"

namespace sightline {

/// Remembers the last frames that had a stamp and a pose. As with sweeps, a repeated stamp replaces
/// its frame, and an earlier one starts a new sequence.
class EgoMotion {
 public:
  /// Every frame comes here first.
  void advance(const FrameContext& frame);
  void undo_advance() { known_ = before_advance_; }
  void reset() { known_ = before_advance_ = {}; }

  /// For a frame with a stamp and a valid pose: the twist since the frame before it. There is none
  /// after a gap, or if the pose has jumped, as when a localiser corrects itself.
  std::optional<Twist> twist() const;

 private:
  struct Fix {
    std::int64_t stamp_ns;
    Pose pose;
  };
  struct Fixes {
    std::optional<Fix> last;
    std::optional<Fix> earlier;
  };

  Fixes known_;
  Fixes before_advance_;
};

/// Radians a second.
double turn_rate(const Twist& twist);

}  // namespace sightline
