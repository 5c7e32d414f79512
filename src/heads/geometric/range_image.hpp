// The cloud as the sensor saw it: how far each ray went.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/scratch.hpp"
#include "heads/geometric/footprint.hpp"

namespace sightline::geometric {

/// What became of the rays that were aimed at a solid. Rays with no return are not counted.
struct RayCounts {
  /// Ended before it.
  int hidden = 0;
  /// Ended in it.
  int hits = 0;
  /// Went through it, so it is not there.
  int passed = 0;
  /// How far behind the side that they entered by the hits lie, summed.
  float depth = 0;
};

class RangeImage {
 public:
  /// The most points that add() takes at once.
  static constexpr int kBlock = 512;
  static constexpr int kColumns = 1024;

  /// May throw std::bad_alloc.
  RangeImage();

  /// Starts a cloud of this many points.
  void clear(std::int64_t points);
  /// The points are finite. How they are divided into blocks does not matter.
  void add(const float* x, const float* y, const float* z, int count);

  /// Ends the cloud. What follows needs this.
  void finish();

  /// Looks at the solid over `footprint`, which does not hold the sensor, between two heights.
  RayCounts probe(const Footprint& footprint, Interval z) const;

  /// Whether a return was seen clearly above this point's elevation, in any direction. If not, the
  /// point is on the top beam, and the object may go on above it.
  bool sees_above(float distance, float z) const;

  /// If the scan is a forward view, such as a camera's share of it, the direction of its middle.
  Vec2 forward() const { return forward_; }
  /// Whether `point` lies at or beyond an edge of such a view.
  bool is_at_edge(Vec2 point) const;

  /// Comes after finish(), if reaches() is to be asked.
  void measure_reach();
  /// Whether any ray in this point's direction got about as far.
  bool reaches(Vec2 point) const;
  /// Comes last. Another sensor's points end the rays that they are in the way of, and count as
  /// hits, but never as rays that passed.
  void borrow(const float* x, const float* y, const float* z, int count);

 private:
  void probe_column(int column, const Footprint& footprint, Interval z, RayCounts& counts) const;

  /// The nearest return, row by row.
  Scratch<std::uint16_t> distances_;
  /// For each column, one step more than the furthest of those, or 0.
  std::array<std::uint16_t, kColumns> reach_{};
  bool thinned_ = false;
  bool has_borrowed_ = false;
  std::int64_t points_added_ = 0;
  /// The greatest z over ground distance.
  float top_slope_ = 0;
  Vec2 forward_{};
  /// The directions of the view's right and left edge, unless it is wider than a half turn.
  std::optional<std::array<Vec2, 2>> edges_;
};

}  // namespace sightline::geometric
