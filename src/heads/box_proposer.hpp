// From a cluster to a scored box of one class.
#pragma once

#include <optional>

#include "heads/range_image.hpp"
#include "heads/standing_cells.hpp"
#include "sightline/geometric_head.hpp"

namespace sightline::geometric {

/// Boxes that score less are not proposed.
inline constexpr float kLeastScore = 0.05F;

struct Proposal {
  Box box;
  float score = 0;
  std::int32_t label = 0;
};

/// Fits boxes to one cluster. It refers to its arguments, and there is at least one member.
class BoxProposer {
 public:
  BoxProposer(const StandingCell* members, int count, const StandingCells& cells,
              const RangeImage& image);

  /// The best box of this class, if any scores kLeastScore.
  std::optional<Proposal> propose(const ClassPrior& prior);

 private:
  struct Placement {
    Footprint footprint;
    float score = 0;
  };
  Proposal propose_along(int length_axis, const ClassPrior& prior, float score_to_beat) const;
  Placement place(Vec2 size, const ClassPrior& prior) const;
  int points_around(const Footprint& footprint) const;

  const StandingCell* members_;
  int count_;
  const StandingCells& cells_;
  const RangeImage& image_;

  int points_ = 0;
  /// The z of the ground, and heights above it.
  float ground_ = 0;
  float low_ = 0;
  float top_ = 0;
  bool top_is_seen_ = true;
  /// Fitted when a prior first needs it.
  std::optional<Footprint> seen_;
};

}  // namespace sightline::geometric
