#include "bev/ground_plane.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

namespace sightline {
namespace {

// In metres: a point this near to a plane is on it, and one this far is clear of it.
constexpr float kOnPlane = 0.12F;
constexpr float kOffPlane = 3 * kOnPlane;
// Further off, the ground need not be in the plane of that under the sensor.
constexpr double kFarthestGround = 40;
// Fewer points tell nothing. A search tries its planes on the second number of them.
constexpr int kLeastGroundSample = 100;
constexpr int kSearchedPoints = 192;

double dot3(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Vector3 cross3(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// a + factor * b.
Vector3 plus3(const Vector3& a, double factor, const Vector3& b) {
  return {a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]};
}

Vector3 unit3(const Vector3& a) { return plus3({}, 1 / std::sqrt(dot3(a, a)), a); }

Vector3 sampled_at(const GroundSample& sample, int index) {
  return {sample.x[index], sample.y[index], sample.z[index]};
}

struct TrialPlane {
  Vector3 up{0, 0, 1};
  double height = 0;

  double height_of(const Vector3& point) const { return dot3(up, point) + height; }
  bool holds(const Vector3& point) const { return std::abs(height_of(point)) < kOnPlane; }
  /// Two unit vectors in it, at right angles.
  std::array<Vector3, 2> axes() const {
    const Vector3 first =
        unit3(cross3(std::abs(up[1]) < 0.7 ? Vector3{0, 1, 0} : Vector3{1, 0, 0}, up));
    return {first, cross3(up, first)};
  }
};

struct PlaneSides {
  int on = 0;
  int above = 0;
  int below = 0;
};

PlaneSides count_sides(const GroundSample& sample, int count, const TrialPlane& plane) {
  const auto a = static_cast<float>(plane.up[0]);
  const auto b = static_cast<float>(plane.up[1]);
  const auto c = static_cast<float>(plane.up[2]);
  const auto d = static_cast<float>(plane.height);
  PlaneSides sides;
  for (int i = 0; i < count; ++i) {
    const float height = a * sample.x[i] + b * sample.y[i] + c * sample.z[i] + d;
    sides.on += static_cast<int>(std::abs(height) < kOnPlane);
    sides.above += static_cast<int>(height > kOffPlane);
    sides.below += static_cast<int>(height < -kOffPlane);
  }
  return sides;
}

/// What the points on a plane say of it.
struct PlanePatch {
  /// The least-squares plane through them.
  TrialPlane plane;
  /// Their standard deviation in the direction in which that is least.
  double breadth = 0;
  Vector3 along{};
};

std::optional<PlanePatch> patch_on(const GroundSample& sample, const TrialPlane& plane) {
  const auto [first, second] = plane.axes();
  double n = 0, su = 0, sv = 0, sh = 0, suu = 0, suv = 0, svv = 0, suh = 0, svh = 0;
  for (int i = 0; i < sample.count; ++i) {
    const Vector3 point = sampled_at(sample, i);
    const double h = plane.height_of(point);
    if (std::abs(h) >= kOnPlane) continue;
    const double u = dot3(first, point);
    const double v = dot3(second, point);
    n += 1;
    su += u;
    sv += v;
    sh += h;
    suu += u * u;
    suv += u * v;
    svv += v * v;
    suh += u * h;
    svh += v * h;
  }
  if (n < 8) return std::nullopt;
  const double uu = suu - su * su / n, uv = suv - su * sv / n, vv = svv - sv * sv / n;
  const double uh = suh - su * sh / n, vh = svh - sv * sh / n;
  const double half_gap = std::sqrt((uu - vv) * (uu - vv) / 4 + uv * uv);
  const double least_variance = ((uu + vv) / 2 - half_gap) / n;
  if (least_variance < kOnPlane * kOnPlane) return std::nullopt;

  const double determinant = uu * vv - uv * uv;
  const Vector3 up = unit3(plus3(plus3(plane.up, (vh * uv - uh * vv) / determinant, first),
                                 (uh * uv - vh * uu) / determinant, second));
  const Vector3 centre =
      plus3(plus3(plus3({}, su / n, first), sv / n, second), sh / n - plane.height, plane.up);
  return PlanePatch{{up, -dot3(up, centre)}, std::sqrt(least_variance), suu > svv ? first : second};
}

/// A plane that is settled on its points, with what tells ground from other things.
class PlaneEvidence {
 public:
  PlaneEvidence(const GroundSample& sample, const TrialPlane& start) : sample_(sample) {
    patch_.plane = start;
    for (int round = 0; round < 4; ++round) {
      const std::optional<PlanePatch> next = patch_on(sample, patch_.plane);
      if (!next) return;
      patch_ = *next;
    }
    sides_ = count_sides(sample, sample.count, plane());
    // Things stand on the ground. If next to none do, the sensor is all there is to go by.
    const bool is_lopsided = std::abs(sides_.above - sides_.below) * 50 > sample.count;
    const double side = is_lopsided                            ? sides_.above - sides_.below
                        : std::abs(plane().height) > kOffPlane ? plane().height
                                                               : plane().up[2];
    if (side < 0) {
      patch_.plane = {plus3({}, -1, plane().up), -plane().height};
      std::swap(sides_.above, sides_.below);
    }
  }

  const TrialPlane& plane() const { return patch_.plane; }

  /// However little of it there is, it shows that the sensor is not tilted.
  bool is_level_floor() const {
    return sides_.on * 16 >= sample_.count && !is_steep() && sides_.below <= sides_.on * 2 &&
           is_surface();
  }

  bool is_ground() const {
    if (sides_.on * 6 < sample_.count || sides_.below * 3 > sides_.on) return false;
    return patch_.breadth > 1.2 && (!is_steep() || may_be_tilted_ground()) && is_surface();
  }

  GroundPlane ground() const {
    return {plane().up, plane().height, patch_.along, surrounds(), is_underfoot()};
  }

 private:
  bool is_steep() const { return GroundPlane{plane().up}.is_steeper_than(kSteepestLean); }

  template <class Test>
  int count_where(const Test& test) const {
    int count = 0;
    for (int i = 0; i < sample_.count; ++i) count += static_cast<int>(test(sampled_at(sample_, i)));
    return count;
  }

  /// A slice through walls and bushes holds many points too, but as many lie right beside it, and
  /// each has others straight over or under it.
  bool is_surface() const {
    const int beside = sample_.count - sides_.on - sides_.above - sides_.below;
    if (beside > sides_.on) return false;
    constexpr int kTried = 24;
    int tried = 0;
    int covered = 0;
    for (int i = 0; i < sample_.count && tried < kTried; ++i) {
      if (!plane().holds(sampled_at(sample_, i))) continue;
      ++tried;
      covered += static_cast<int>(is_covered(i));
    }
    return covered * 2 < tried;
  }

  bool is_covered(int index) const {
    constexpr float kColumn = 0.4F;
    const auto a = static_cast<float>(plane().up[0]);
    const auto b = static_cast<float>(plane().up[1]);
    const auto c = static_cast<float>(plane().up[2]);
    int found = 0;
    for (int i = 0; i < sample_.count; ++i) {
      const float x = sample_.x[i] - sample_.x[index];
      const float y = sample_.y[i] - sample_.y[index];
      const float z = sample_.z[i] - sample_.z[index];
      const float rise = a * x + b * y + c * z;
      found |= static_cast<int>(std::abs(rise) > kOnPlane) &
               static_cast<int>(x * x + y * y + z * z - rise * rise < kColumn * kColumn);
    }
    return found != 0;
  }

  bool surrounds() const {
    constexpr double kClearOfSensor = 2.5;
    const auto is_seen_towards = [&](const Vector3& axis, double sign) {
      const auto is_there = [&](const Vector3& point) {
        return sign * dot3(axis, point) > kClearOfSensor && plane().holds(point);
      };
      return count_where(is_there) * 25 > sides_.on;
    };
    const auto [first, second] = plane().axes();
    return is_seen_towards(first, 1) && is_seen_towards(first, -1) && is_seen_towards(second, 1) &&
           is_seen_towards(second, -1);
  }

  /// Far terrain may lie at another height. And beams near the horizon, if no others get out, make
  /// a layer that passes for a plane, but nothing rises from it by more than a few degrees.
  bool is_underfoot() const {
    constexpr double kNear = 15;
    constexpr double kLeastRise = 0.045;
    const auto square_distance = [&](const Vector3& point) {
      return dot3(point, point) - dot3(plane().up, point) * dot3(plane().up, point);
    };
    const auto is_near_on_it = [&](const Vector3& point) {
      return plane().holds(point) && square_distance(point) < kNear * kNear;
    };
    const auto stands = [&](const Vector3& point) {
      const double height = plane().height_of(point);
      return height > kOffPlane &&
             height * height > kLeastRise * kLeastRise * square_distance(point);
    };
    return count_where(is_near_on_it) * 4 > sides_.on && count_where(stands) * 200 > sample_.count;
  }

  bool may_be_tilted_ground() const {
    // A sensor sees the ground that it stands on at a grazing angle, and a bank face on.
    const double height = plane().height;
    const double far = std::clamp(6 * height, 8.0, kFarthestGround / 2);
    const auto is_far_on_it = [&](const Vector3& point) {
      return dot3(point, point) > far * far && plane().holds(point);
    };
    if (height < -kOffPlane || count_where(is_far_on_it) * 16 < sides_.on) return false;
    const double upright = plane().up[2];
    if (upright > 0.42) return sides_.above * 100 > sample_.count || surrounds();
    // From 65 degrees on, it may be a wall or a ceiling, seen by a sensor that is partly blocked.
    if (sides_.above * 20 < sample_.count) return false;
    if (upright > -0.42) {
      // A wall is seen at the sensor's height, and ends on the road.
      const auto count_between = [&](double least_z, double greatest_z) {
        return count_where([&](const Vector3& point) {
          return point[2] > least_z && point[2] < greatest_z && plane().holds(point);
        });
      };
      return count_between(-kFarthestGround, -3) * 25 > sides_.on || count_between(-3, 3) == 0;
    }
    const auto is_past_sensor = [&](const Vector3& point) {
      return dot3(plane().up, point) > kOnPlane;
    };
    const bool is_open_country = patch_.breadth > 5 && height > 1.2 && height < 3;
    return height > 1 && (is_open_country || count_where(is_past_sensor) * 100 > sample_.count);
  }

  const GroundSample& sample_;
  PlanePatch patch_;
  PlaneSides sides_;
};

/// Of the level planes through a few points, the one with the most points on it and fewest under.
TrialPlane best_level_plane(const GroundSample& sample) {
  constexpr int kSeeds = 48;
  const int count = std::min(sample.count, kSearchedPoints);
  TrialPlane best;
  int most = -2 * count;
  for (int seed = 0; seed < std::min(count, kSeeds); ++seed) {
    const TrialPlane plane{{0, 0, 1}, -double{sample.z[seed]}};
    const PlaneSides sides = count_sides(sample, count, plane);
    const int merit = 2 * sides.on - sides.below;
    if (merit <= most) continue;
    most = merit;
    best = plane;
  }
  return best;
}

/// The same among planes through three points each, which a fixed sequence picks.
std::optional<TrialPlane> best_plane(const GroundSample& sample) {
  constexpr int kTrials = 320;
  const int count = std::min(sample.count, kSearchedPoints);
  std::uint32_t state = 1;
  const auto pick = [&] {
    state = state * 1664525U + 1013904223U;
    return sampled_at(sample, static_cast<int>((state >> 16) * count >> 16));
  };
  std::optional<TrialPlane> best;
  int most = count / 8;
  // A plane that holds half of the points is found within the first few trials.
  for (int trial = 0; trial < (most > count ? kTrials / 8 : kTrials); ++trial) {
    const Vector3 corner = pick();
    const Vector3 side = plus3(pick(), -1, corner);
    const Vector3 normal = cross3(side, plus3(pick(), -1, corner));
    if (dot3(normal, normal) < 1) continue;
    const Vector3 up = unit3(normal);
    const TrialPlane plane{up, -dot3(up, corner)};
    const PlaneSides sides = count_sides(sample, count, plane);
    const int merit = 2 * sides.on - std::min(sides.above, sides.below);
    if (merit <= most) continue;
    most = merit;
    best = plane;
  }
  return best;
}

void remove_points_near(const TrialPlane& plane, GroundSample& sample) {
  const int count = std::exchange(sample.count, 0);
  for (int i = 0; i < count; ++i) {
    const Vector3 point = sampled_at(sample, i);
    if (std::abs(plane.height_of(point)) > kOnPlane) sample.add(point);
  }
}

}  // namespace

void GroundSample::add(const Vector3& offset) {
  constexpr double kOwnVehicle = 3;
  const double square = dot3(offset, offset);
  if (!(square > kOwnVehicle * kOwnVehicle && square < kFarthestGround * kFarthestGround)) return;
  x[count] = static_cast<float>(offset[0]);
  y[count] = static_cast<float>(offset[1]);
  z[count++] = static_cast<float>(offset[2]);
}

std::optional<float> glance_at_ground(const GroundSample& sample) {
  constexpr int kLeastGlance = 40;
  if (sample.count < kLeastGlance) return std::nullopt;
  const TrialPlane plane = best_level_plane(sample);
  const PlaneSides sides = count_sides(sample, sample.count, plane);
  if (sides.on * 4 < sample.count || sides.below * 3 > sides.on) return std::nullopt;
  // A layer over the sensor may be the ground upside down.
  if (plane.height < -kOffPlane && sides.above <= sides.below) return std::nullopt;
  return static_cast<float>(-plane.height);
}

std::optional<GroundPlane> fit_ground_plane(const GroundSample& sample) {
  if (sample.count < kLeastGroundSample) return std::nullopt;
  // The largest planes may be walls, so each search leaves out what the earlier ones found.
  constexpr int kSearches = 3;
  std::optional<GroundPlane> ground;
  bool has_level_floor = false;
  GroundSample rest = sample;
  for (int search = 0; search < kSearches && rest.count * 16 >= sample.count; ++search) {
    const std::optional<TrialPlane> start = best_plane(rest);
    if (!start) break;
    const PlaneEvidence evidence(sample, *start);
    const bool is_floor = evidence.is_level_floor();
    if ((is_floor || !ground) && evidence.is_ground()) {
      ground = evidence.ground();
      if (is_floor) return ground;
    }
    has_level_floor = has_level_floor || is_floor;
    remove_points_near(evidence.plane(), rest);
  }
  const PlaneEvidence level(sample, best_level_plane(sample));
  if (!level.is_level_floor()) return has_level_floor ? std::nullopt : ground;
  return level.is_ground() ? std::optional(level.ground()) : std::nullopt;
}

}  // namespace sightline
