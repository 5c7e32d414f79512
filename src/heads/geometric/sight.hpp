// What a frame's sensors saw between them, each from its own place.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "heads/geometric/range_image.hpp"
#include "heads/geometric/viewpoints.hpp"

namespace sightline::geometric {

/// The rays from one place, in a frame with its origin there.
struct View {
  Vec3 sensor{};
  std::int64_t points = 0;
  RangeImage image;

  /// Takes points of the model's frame into the image's.
  void centre(float* x, float* y, float* z, int count) const;
};

/// Parts of a cloud that were seen from one place share a view.
class Views {
 public:
  /// Sensors at further places say nothing about free space.
  static constexpr int kMost = 8;

  /// A frame is start(), adding each part's points to its view's image, then finish(). The
  /// first view also takes those of the cloud's `points` that come after the parts.
  void start(const std::vector<ScanPart>& parts, const Viewpoints& places, std::int64_t points,
             std::int64_t non_finite);
  /// Null if there is none.
  View* at(const Vec3& place);
  void finish();

  View* begin() { return views_.data(); }
  View* end() { return views_.data() + count_; }
  const View* begin() const { return views_.data(); }
  const View* end() const { return views_.data() + count_; }
  /// The nearest whose rays get as far as `point`, or else the nearest.
  const View& best_for(Vec2 point) const;

 private:
  std::array<View, kMost> views_;
  int count_ = 0;
};

/// All views, asked in the frame of one: x and y count from its sensor, and z is the model's. It
/// refers to its arguments.
class Sight {
 public:
  Sight(const Views& views, const View& own) : views_(views), own_(own) {}

  Vec2 sensor() const { return {own_.sensor[0], own_.sensor[1]}; }

  /// As RangeImage's. What hides a solid from another sensor does not count.
  RayCounts probe(const Footprint& footprint, Interval z) const;
  bool sees_above(Vec2 point, float z) const;
  Vec2 forward() const { return own_.image.forward(); }
  /// An edge beyond which another sensor sees is none.
  bool is_at_edge(Vec2 point) const;
  bool holds_a_sensor(const Footprint& footprint) const;

 private:
  /// The same point, counted from the other's sensor.
  Vec2 seen_from(const View& other, Vec2 point) const {
    return moved(point, {own_.sensor[0] - other.sensor[0], own_.sensor[1] - other.sensor[1]});
  }

  const Views& views_;
  const View& own_;
};

}  // namespace sightline::geometric
