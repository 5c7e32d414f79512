// From a cluster to a scored box of one class.
#pragma once

#include "heads/geometric/scoring.hpp"
#include "heads/geometric/sight.hpp"
#include "heads/geometric/standing_cells.hpp"
#include "sightline/geometric_head.hpp"

namespace sightline::geometric {

/// Boxes that score less are not proposed.
inline constexpr float kLeastScore = 0.15F;

struct Proposal {
  Box box;
  float score = 0;
  std::int32_t label = 0;
};

/// Fits boxes to clusters. Clusters and boxes are in the frame of the sight, and `cells` in the
/// model's. It refers to its arguments.
class BoxProposer {
 public:
  BoxProposer(const StandingCells& cells, const Sight& sight) : cells_(cells), sight_(sight) {}

  /// A quick test, in any axes, that most clusters fail: they need no fitting.
  bool may_be(const Appearance& cluster, const ClassPrior& prior) const;

  /// The best box of this class for a cluster, which is given in the axes of its L shape and in
  /// those of the line of sight. Its score is 0 if none scores kLeastScore.
  Proposal propose(const Appearance& fitted, const Appearance& facing,
                   const ClassPrior& prior) const;

 private:
  struct Placement {
    Footprint footprint;
    float score = 0;
  };
  Proposal propose_along(int length_axis, const Appearance& cluster, const ClassPrior& prior,
                         float likelihood, float score_to_beat) const;
  bool may_be_cut_off(const Appearance& cluster, const ClassPrior& prior) const;
  Proposal propose_cut_off(const Appearance& cluster, const ClassPrior& prior) const;
  float top_likelihood(const Appearance& seen) const;
  Appearance with_fragments(const Appearance& cluster, int length_axis,
                            const ClassPrior& prior) const;
  Placement place(const Appearance& seen, int length_axis, const ClassPrior& prior,
                  float score_to_beat) const;
  Surroundings look_around(const Footprint& footprint, const Appearance& seen,
                           const ClassPrior& prior) const;
  template <class Visit>
  void for_each_cell_in(const Footprint& footprint, const Visit& visit) const;

  const StandingCells& cells_;
  const Sight& sight_;
};

}  // namespace sightline::geometric
