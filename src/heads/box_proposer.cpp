#include "heads/box_proposer.hpp"

#include "core/trigonometry.hpp"
#include "heads/l_shape.hpp"
#include "heads/scoring.hpp"

namespace sightline::geometric {
namespace {

// The part of an object's height that is opaque: above its wheels, below its windows.
constexpr Interval kBody{0.25F, 0.6F};
// What stands between these distances from a box crowds it.
constexpr Interval kSurroundings{0.1F, 0.6F};

// An extent near the prior's was probably seen whole; a much shorter one says nothing.
float completed_extent(float seen, float usual) {
  return seen > 0.8F * usual ? std::max(seen, (seen + usual) / 2) : usual;
}

// The ways to grow a stretch to `length`, the likeliest first: a side that faces the sensor was
// seen and stays put, unless something hides it or it is out of view.
std::array<Interval, 3> ways_to_grow(Interval seen, float length) {
  const Interval upward{seen.min, seen.min + length};
  const Interval downward{seen.max - length, seen.max};
  const Interval both = seen.widened((length - seen.length()) / 2);
  if (seen.min > 0) return {upward, both, downward};
  if (seen.max < 0) return {downward, both, upward};
  return {both, upward, downward};
}

}  // namespace

BoxProposer::BoxProposer(const StandingCell* members, int count, const StandingCells& cells,
                         const RangeImage& image)
    : members_(members), count_(count), cells_(cells), image_(image), low_(members->low) {
  const StandingCell* tallest = members;
  for (const StandingCell* cell = members; cell != members + count; ++cell) {
    points_ += cell->points;
    ground_ += cell->ground;
    low_ = std::min(low_, cell->low);
    if (cell->top > tallest->top) tallest = cell;
  }
  ground_ /= static_cast<float>(count);
  top_ = tallest->top;
  top_is_seen_ = image.sees_above(length_of(tallest->position), tallest->ground + top_);
}

std::optional<Proposal> BoxProposer::propose(const ClassPrior& prior) {
  const Appearance at_best{{prior.size[0], prior.size[1], top_}, low_, points_, top_is_seen_};
  if (shape_score(at_best, prior) < kLeastScore) return {};
  if (!seen_) seen_ = fit_l_shape(members_, count_).widened(0.03F);

  Proposal best;
  for (int length_axis = 0; length_axis < 2; ++length_axis) {
    const Proposal next = propose_along(length_axis, prior, std::max(best.score, kLeastScore));
    if (next.score > best.score) best = next;
  }
  if (best.score < kLeastScore) return {};
  return best;
}

Proposal BoxProposer::propose_along(int length_axis, const ClassPrior& prior,
                                    float score_to_beat) const {
  const int width_axis = 1 - length_axis;
  const Appearance seen{
      {seen_->along[length_axis].length(), seen_->along[width_axis].length(), top_},
      low_,
      points_,
      top_is_seen_};
  float score = shape_score(seen, prior);
  if (score < score_to_beat) return {};

  Vec2 size;
  size[length_axis] = completed_extent(seen.extents[0], prior.size[0]);
  size[width_axis] = completed_extent(seen.extents[1], prior.size[1]);
  const Placement placement = place(size, prior);
  score *= placement.score;
  if (score < score_to_beat) return {};
  score *= isolation_score(seen, points_around(placement.footprint));

  const auto [x, y] = placement.footprint.centre();
  const float height = completed_extent(top_, prior.size[2]);
  const float yaw = seen_->axes.yaw - static_cast<float>(length_axis * kPi / 2);
  return {{x, y, ground_ + height / 2, size[length_axis], size[width_axis], height, yaw},
          score,
          prior.label};
}

// Grows the seen rectangle to `size`, into space that the sensor did not see to be free.
BoxProposer::Placement BoxProposer::place(Vec2 size, const ClassPrior& prior) const {
  constexpr float kLeastShift = 0.3F;
  constexpr float kUnlikely = 0.85F;
  const Interval body{ground_ + kBody.min * prior.size[2], ground_ + kBody.max * prior.size[2]};
  const auto score_of = [&](const Footprint& footprint) {
    if (footprint.contains({0, 0})) return 0.0F;  // The vehicle that carries the sensor.
    return solidity_score(image_.probe(footprint, body), prior);
  };

  const std::array ways{ways_to_grow(seen_->along[0], size[0]),
                        ways_to_grow(seen_->along[1], size[1])};
  Placement best{{seen_->axes, {ways[0][0], ways[1][0]}}};
  best.score = score_of(best.footprint);
  for (int axis = 0; axis < 2; ++axis) {
    if (size[axis] - seen_->along[axis].length() < kLeastShift) continue;
    for (int way = 1; way < 3 && best.score < kUnlikely; ++way) {
      Footprint moved = best.footprint;
      moved.along[axis] = ways[axis][way];
      const float score = kUnlikely * score_of(moved);
      if (score > best.score) best = {moved, score};
    }
  }
  return best;
}

int BoxProposer::points_around(const Footprint& footprint) const {
  const Footprint own = footprint.widened(kSurroundings.min);
  int points = 0;
  cells_.for_each_in(footprint.widened(kSurroundings.max), [&](const StandingCell& cell) {
    const bool overhead = cell.low > top_ + 0.5F;
    const bool towers = cell.top > top_ + 0.3F;
    if (!overhead && (towers || !own.contains(cell.position))) points += cell.points;
  });
  return points;
}

}  // namespace sightline::geometric
