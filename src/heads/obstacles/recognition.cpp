#include "heads/obstacles/recognition.hpp"

#include <algorithm>
#include <cmath>

#include "heads/geometric/l_shape.hpp"
#include "heads/geometric/scoring.hpp"

namespace sightline::obstacles {
namespace {

// A corner does not tell length from width. Along a road, more objects show an end than a side.
constexpr float kSideOnLikelihood = 0.9F;
// The share of its footprint that may be open in front of a road user. The inside of a wall's
// corner has more.
constexpr float kMostOpenShare = 0.3F;
// The vehicle's own returns lie at least this far above the ground.
constexpr float kLeastHover = 0.5F;
// The cells of a flat surface span at most this height.
constexpr float kFlatSpan = 0.2F;

}  // namespace

std::optional<PriorFit> fit_priors(const StandingCell* cells, int count,
                                   const std::vector<ClassPrior>& priors) {
  const geometric::Appearance rough(cells, count);
  const auto first = std::find_if(priors.begin(), priors.end(), [&](const ClassPrior& prior) {
    return geometric::best_possible_score(rough, prior) >= kLeastFit;
  });
  if (first == priors.end()) return std::nullopt;

  PriorFit best{rough.turned(geometric::fit_l_shape(cells, count), cells, count), 0, 0, 0};
  const Footprint footprint = best.seen.footprint();
  const auto [u, v] = footprint.along;
  const int away = std::abs(v.centre()) > std::abs(u.centre()) ? 1 : 0;
  for (auto prior = first; prior != priors.end(); ++prior) {
    for (int axis = 0; axis < 2; ++axis) {
      const float score = prior->weight * (axis == away ? 1 : kSideOnLikelihood) *
                          geometric::size_score(best.seen, axis, *prior) *
                          geometric::presence_score(best.seen, axis, *prior);
      if (score > best.score) best = {best.seen, axis, prior->label, score};
    }
  }
  if (best.score < kLeastFit || footprint.contains({0, 0})) return std::nullopt;
  if (open_area_in_front(cells, count, footprint) > kMostOpenShare * u.length() * v.length())
    return std::nullopt;
  return best;
}

bool is_own_vehicle(const StandingCell* cells, int count, float sensor_z) {
  Footprint bounds;
  bool lies_flat_below = true;
  for (const StandingCell* cell = cells; cell != cells + count; ++cell) {
    if (cell->low < kLeastHover || geometric::length_of(cell->position) > kVehicleReach)
      return false;
    bounds.include(cell->position);
    // A sensor on the ground stands for a cloud in the vehicle's frame, whose mount is unknown.
    const float mount = sensor_z - cell->ground;
    const bool is_below = std::abs(mount) < kFlatSpan || cell->top < mount;
    lies_flat_below = lies_flat_below && is_below && cell->top - cell->low <= kFlatSpan;
  }
  return lies_flat_below || bounds.widened(kFlatSpan).contains({0, 0});
}

}  // namespace sightline::obstacles
