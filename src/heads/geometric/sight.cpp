#include "heads/geometric/sight.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sightline::geometric {

void View::centre(float* x, float* y, float* z, int count) const {
  if (const Vec3 from = sensor; from != Vec3{}) {
    for (int i = 0; i < count; ++i) x[i] -= from[0];
    for (int i = 0; i < count; ++i) y[i] -= from[1];
    for (int i = 0; i < count; ++i) z[i] -= from[2];
  }
}

void Views::start(const std::vector<ScanPart>& parts, const Viewpoints& places, std::int64_t points,
                  std::int64_t non_finite) {
  count_ = 0;
  for (const ScanPart& part : parts) {
    const Vec3 place = places.of(part);
    View* view = at(place);
    if (view == nullptr && count_ < kMost) {
      view = &views_[count_++];
      view->sensor = place;
      view->points = 0;
    }
    if (view != nullptr) view->points += part.count;
    points -= part.count;
  }
  views_[0].points += points;
  for (int i = 0; i < count_; ++i) views_[i].image.clear(views_[i].points - non_finite / count_);
}

View* Views::at(const Vec3& place) {
  constexpr float kSamePlace = 0.05F;
  for (int i = 0; i < count_; ++i) {
    const auto is_near = [&](int axis) {
      return std::abs(views_[i].sensor[axis] - place[axis]) < kSamePlace;
    };
    if (is_near(0) && is_near(1) && is_near(2)) return &views_[i];
  }
  return nullptr;
}

void Views::finish() {
  for (int i = 0; i < count_; ++i) {
    views_[i].image.finish();
    if (count_ > 1) views_[i].image.measure_reach();
  }
}

const View& Views::best_for(Vec2 point) const {
  const auto rank = [&](const View& view) {
    const Vec2 local = moved(point, {-view.sensor[0], -view.sensor[1]});
    return std::pair(!view.image.reaches(local), length_of(local));
  };
  return *std::min_element(begin(), end(),
                           [&](const View& a, const View& b) { return rank(a) < rank(b); });
}

RayCounts Sight::probe(const Footprint& footprint, Interval z) const {
  RayCounts all;
  for (const View& view : views_) {
    const RayCounts rays = view.image.probe(footprint.moved_by(seen_from(view, {0, 0})),
                                            {z.min - view.sensor[2], z.max - view.sensor[2]});
    if (&view == &own_) all.hidden = rays.hidden;
    all.hits += rays.hits;
    all.passed += rays.passed;
    all.depth += rays.depth;
  }
  return all;
}

bool Sight::sees_above(Vec2 point, float z) const {
  return std::any_of(views_.begin(), views_.end(), [&](const View& view) {
    const Vec2 local = seen_from(view, point);
    return (&view == &own_ || view.image.reaches(local)) &&
           view.image.sees_above(length_of(local), z - view.sensor[2]);
  });
}

bool Sight::is_at_edge(Vec2 point) const {
  if (!own_.image.is_at_edge(point)) return false;
  // A step of a metre across the line of sight, away from the middle of the view.
  const Vec2 middle = forward();
  const float step = std::copysign(1 / std::max(length_of(point), 1.0F),
                                   middle[0] * point[1] - middle[1] * point[0]);
  const Vec2 beyond = moved(point, {-point[1] * step, point[0] * step});
  return std::none_of(views_.begin(), views_.end(), [&](const View& view) {
    return &view != &own_ && view.image.reaches(seen_from(view, beyond));
  });
}

bool Sight::holds_a_sensor(const Footprint& footprint) const {
  return std::any_of(views_.begin(), views_.end(), [&](const View& view) {
    return footprint.moved_by(seen_from(view, {0, 0})).contains({0, 0});
  });
}

}  // namespace sightline::geometric
