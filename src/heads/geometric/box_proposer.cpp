#include "heads/geometric/box_proposer.hpp"

#include <tuple>
#include <utility>

#include "core/trigonometry.hpp"

namespace sightline::geometric {
namespace {

// The part of an object's height that is opaque: above its wheels, below its windows.
constexpr Interval kBody{0.25F, 0.6F};
// What stands between these distances from a box crowds it.
constexpr Interval kSurroundings{0.1F, 0.6F};
// What starts this far above an object hangs over it, and what only ends there is taller than it.
constexpr float kOverhead = 0.4F;
// A box this near to a sensor is on the vehicle that carries it.
constexpr float kOwnVehicle = 0.8F;
// From this far on, the beams may leave an object in pieces, or miss its side.
constexpr float kFarAway = 15;
// Headings that differ by fewer radians give much the same box.
constexpr float kLeastTurn = 0.08F;
// A cluster shows at least this share of its class's length or width.
constexpr float kLeastSide = 0.35F;
// What shows this share of its width is no wall.
constexpr float kMostOfWidth = 0.75F;
// An object that reaches the top beam may be the foot of something taller.
constexpr float kUnseenTop = 0.6F;
// An object that is this badly hemmed in is not tried elsewhere.
constexpr float kBuried = 0.1F;
// A box with less room than this to spare is not tried elsewhere, or shorter.
constexpr float kLeastShift = 0.3F;
// What the score of each less direct reading of a cluster is multiplied by.
constexpr float kFragmentLikelihood = 0.7F;
constexpr float kEndOnLikelihood = 0.7F;
constexpr float kBroadsideLikelihood = 0.65F;
constexpr float kShortLikelihood = 0.9F;
constexpr float kLooseShiftLikelihood = 0.95F;
constexpr float kShiftLikelihood = 0.8F;

bool is_vehicle(const ClassPrior& prior) { return prior.size[1] > 1.2F; }

Interval body_of(const Appearance& seen, const ClassPrior& prior) {
  return {seen.ground() + kBody.min * prior.size[2], seen.ground() + kBody.max * prior.size[2]};
}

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

// A far object comes apart from the top down, so its lowest piece is the one to build on.
bool may_be_fragment(const Appearance& cluster, const ClassPrior& prior) {
  const Footprint footprint = cluster.footprint();
  const float span = length_of({footprint.along[0].length(), footprint.along[1].length()});
  return length_of(footprint.centre()) > kFarAway && cluster.low() < kBody.max * prior.size[2] &&
         cluster.top() > kBody.min * prior.size[2] && cluster.top() < prior.size[2] &&
         span > 0.6F * prior.size[1] && span < prior.size[0];
}

// The likeliest footprint of the whole object.
Footprint completed(Footprint seen, int length_axis, const ClassPrior& prior) {
  for (int axis = 0; axis < 2; ++axis) {
    const float usual = prior.size[axis == length_axis ? 0 : 1];
    Interval& along = seen.along[axis];
    along = ways_to_grow(along, completed_extent(along.length(), usual))[0];
  }
  return seen;
}

Box box_on(const Footprint& footprint, int length_axis, const Appearance& seen,
           const ClassPrior& prior) {
  const auto [x, y] = footprint.centre();
  const float height = completed_extent(seen.top(), prior.size[2]);
  const float yaw = footprint.axes.yaw - static_cast<float>(length_axis * kPi / 2);
  return {x,
          y,
          seen.ground() + height / 2,
          footprint.along[length_axis].length(),
          footprint.along[1 - length_axis].length(),
          height,
          yaw};
}

}  // namespace

template <class Visit>
void BoxProposer::for_each_cell_in(const Footprint& footprint, const Visit& visit) const {
  const Vec2 sensor = sight_.sensor();
  cells_.for_each_in(footprint.moved_by(sensor), [&](StandingCell cell) {
    cell.position = moved(cell.position, {-sensor[0], -sensor[1]});
    visit(cell);
  });
}

bool BoxProposer::may_be(const Appearance& cluster, const ClassPrior& prior) const {
  const float likelihood = top_likelihood(cluster);
  return likelihood * best_possible_score(cluster, prior) >= kLeastScore ||
         may_be_fragment(cluster, prior) || may_be_cut_off(cluster, prior);
}

float BoxProposer::top_likelihood(const Appearance& seen) const {
  return sight_.sees_above(seen.footprint().centre(), seen.ground() + seen.top()) ? 1 : kUnseenTop;
}

Proposal BoxProposer::propose(const Appearance& fitted, const Appearance& facing,
                              const ClassPrior& prior) const {
  Proposal best = may_be_cut_off(fitted, prior) ? propose_cut_off(fitted, prior) : Proposal{};
  const auto consider = [&](int length_axis, const Appearance& cluster, float likelihood) {
    const float score_to_beat = std::max(best.score, kLeastScore);
    const Proposal next =
        propose_along(length_axis, cluster, prior, likelihood * prior.weight, score_to_beat);
    if (next.score > score_to_beat) best = next;
  };
  // A corner does not tell length from width. Along a road, more objects show an end than a side.
  const auto [u, v] = fitted.footprint().along;
  const int away = std::abs(v.centre()) > std::abs(u.centre()) ? 1 : 0;
  const bool is_corner = std::max(u.length(), v.length()) < greatest_extent(prior, 1);
  consider(away, fitted, 1);
  consider(1 - away, fitted, is_corner ? kBroadsideLikelihood : 1);
  // A rounded end gives no heading. But if no side shows, the object points at the sensor.
  const Footprint end_on = facing.footprint();
  const Axes axes = fitted.footprint().axes;
  const Vec2 turn = axes.to_local({end_on.axes.cos, end_on.axes.sin});
  if (std::abs(turn[0] * turn[1]) < kLeastTurn || length_of(end_on.centre()) < kFarAway)
    return best;
  const auto& [first, second] = end_on.along;
  consider(std::abs(second.centre()) > std::abs(first.centre()) ? 1 : 0, facing, kEndOnLikelihood);
  return best;
}

// The cues come cheapest first, since most clusters fail an early one.
Proposal BoxProposer::propose_along(int length_axis, const Appearance& cluster,
                                    const ClassPrior& prior, float likelihood,
                                    float score_to_beat) const {
  const Footprint own = cluster.footprint();
  const bool shows_a_side = own.along[length_axis].length() > kLeastSide * prior.size[0] ||
                            own.along[1 - length_axis].length() > kLeastSide * prior.size[1];
  if (!shows_a_side) return {};
  const float size = size_score(cluster, length_axis, prior);
  if (likelihood * size < score_to_beat) return {};

  Appearance seen = cluster;
  float score = size * presence_score(cluster, length_axis, prior);
  if (score < kFragmentLikelihood * size && may_be_fragment(cluster, prior)) {
    const Appearance whole = with_fragments(cluster, length_axis, prior);
    const float whole_score = kFragmentLikelihood * size_score(whole, length_axis, prior) *
                              presence_score(whole, length_axis, prior);
    if (whole_score > score) std::tie(seen, score) = std::pair(whole, whole_score);
  }
  score *= likelihood * top_likelihood(seen);
  if (score < score_to_beat) return {};

  const auto [footprint, fit] = place(seen, length_axis, prior, score_to_beat / score);

  return {box_on(footprint, length_axis, seen, prior), score * fit, prior.label};
}

bool BoxProposer::may_be_cut_off(const Appearance& cluster, const ClassPrior& prior) const {
  const std::array<Vec2, 4> corners = cluster.footprint().corners();
  return is_vehicle(prior) && std::any_of(corners.begin(), corners.end(),
                                          [&](Vec2 corner) { return sight_.is_at_edge(corner); });
}

// A forward view looks along the road, and shows only the far end of a vehicle that is alongside.
// So that end stays put, and the box grows back, out of the view.
Proposal BoxProposer::propose_cut_off(const Appearance& cluster, const ClassPrior& prior) const {
  const Footprint part = cluster.footprint();
  const Vec2 forward = part.axes.to_local(sight_.forward());
  const int length_axis = std::abs(forward[1]) > std::abs(forward[0]) ? 1 : 0;
  if (!sight_.is_at_edge(part.axes.to_world({part.along[0].near_end(), part.along[1].near_end()})))
    return {};

  Footprint footprint = completed(part, length_axis, prior);
  const auto [min, max] = part.along[length_axis];
  const float length = footprint.along[length_axis].length();
  footprint.along[length_axis] =
      forward[length_axis] > 0 ? Interval{max - length, max} : Interval{min, min + length};
  if (sight_.holds_a_sensor(footprint.widened(kOwnVehicle))) return {};

  float score = prior.weight * top_likelihood(cluster) * size_score(cluster, length_axis, prior) *
                std::max(presence_score(cluster, length_axis, prior), stub_score(cluster, prior));
  if (score < kLeastScore) return {};
  RayCounts rays = sight_.probe(footprint, body_of(cluster, prior));
  rays.hits = std::max(rays.hits, 1);  // A body that is out of view is not hidden.
  score *= solidity_score(rays, prior) *
           isolation_score(cluster, look_around(footprint, cluster, prior));
  if (score < kLeastScore) return {};
  return {box_on(footprint, length_axis, cluster, prior), score, prior.label};
}

// The beams on a far car's bumper, boot and roof lie further apart than the car from a fence. So a
// cluster takes in whatever else would be inside its box.
Appearance BoxProposer::with_fragments(const Appearance& cluster, int length_axis,
                                       const ClassPrior& prior) const {
  const Footprint footprint = completed(cluster.footprint(), length_axis, prior);
  const float ceiling = std::max(greatest_extent(prior, 2), cluster.top());
  Appearance whole(footprint.axes);
  for_each_cell_in(footprint, [&](const StandingCell& cell) {
    if (cell.top <= ceiling) whole.add(cell);
  });
  return whole.points() > cluster.points() ? whole : cluster;
}

// Grows what was seen to the size of the class, into space that the sensor did not see to be free.
BoxProposer::Placement BoxProposer::place(const Appearance& seen, int length_axis,
                                          const ClassPrior& prior, float score_to_beat) const {
  const Interval body = body_of(seen, prior);
  const Footprint part = seen.footprint();
  Placement best{completed(part, length_axis, prior)};
  // Moving a box can clear it of free space and of neighbours, but hardly changes its hits.
  float attainable = 1;
  const auto consider = [&](const Footprint& footprint, float likelihood) {
    if (std::max(best.score, score_to_beat) >= likelihood * attainable) return;
    if (sight_.holds_a_sensor(footprint.widened(kOwnVehicle))) return;
    RayCounts rays = sight_.probe(footprint, body);
    float score = likelihood * solidity_score(rays, prior);
    rays.passed = 0;
    if (likelihood == 1) attainable = solidity_score(rays, prior);
    if (score <= std::max(best.score, score_to_beat)) return;
    const float isolation = isolation_score(seen, look_around(footprint, seen, prior));
    if (isolation < kBuried) attainable = 0;
    score *= isolation;
    if (score > best.score) best = {footprint, score};
  };
  const auto consider_along = [&](int axis, Interval along, float likelihood) {
    Footprint footprint = best.footprint;
    if (footprint.along[axis].length() - part.along[axis].length() < kLeastShift) return;
    footprint.along[axis] = along;
    consider(footprint, likelihood);
  };

  consider(best.footprint, 1);
  const Interval length = part.along[length_axis];
  const float shortest = std::max(length.length(), prior.size[0] * (1 - 1.5F * prior.spread));
  consider_along(length_axis, ways_to_grow(length, shortest)[0], kShortLikelihood);
  for (int axis = 0; axis < 2; ++axis) {
    const auto ways = ways_to_grow(part.along[axis], best.footprint.along[axis].length());
    // Little holds a box in place along an axis if the side across that axis was hardly seen.
    const bool is_loose =
        part.along[1 - axis].length() < best.footprint.along[1 - axis].length() / 2;
    const float likelihood = is_loose ? kLooseShiftLikelihood : kShiftLikelihood;
    for (int way = 1; way < 3; ++way) consider_along(axis, ways[way], likelihood);
  }
  return best;
}

Surroundings BoxProposer::look_around(const Footprint& footprint, const Appearance& seen,
                                      const ClassPrior& prior) const {
  const float overhead = seen.top() + kOverhead;
  const Footprint own = seen.footprint().widened(kSurroundings.min);
  const Footprint box = footprint.widened(kSurroundings.min);
  Footprint nearby = footprint.widened(kSurroundings.max);
  // Vehicles park by walls. One that shows its width is no piece of what stands beyond its far
  // side.
  const int across = 1 - footprint.longer_axis();
  const Interval width = footprint.along[across];
  if (is_vehicle(prior) && own.along[across].length() > kMostOfWidth * width.length()) {
    if (width.min > 0) nearby.along[across].max = box.along[across].max;
    if (width.max < 0) nearby.along[across].min = box.along[across].min;
  }
  int inside = 0;
  Surroundings around;
  for_each_cell_in(nearby, [&](const StandingCell& cell) {
    if (cell.low > overhead) return;
    if (cell.top > overhead) {
      around.taller += cell.points;
    } else if (!own.contains(cell.position)) {
      (box.contains(cell.position) ? inside : around.beside) += cell.points;
    }
  });
  // Points in the box may be the object's own, so they count half.
  around.beside += inside / 2;
  return around;
}

}  // namespace sightline::geometric
