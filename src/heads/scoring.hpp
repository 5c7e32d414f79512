// How much a cluster looks like an object of a class. Each cue is a factor from 0 to 1, so any one
// of them can rule a box out.
#pragma once

#include "heads/range_image.hpp"
#include "sightline/geometric_head.hpp"

namespace sightline::geometric {

/// What was seen of a cluster, along the length, width and height of a box.
struct Appearance {
  std::array<float, 3> extents{};
  /// The height of its lowest point.
  float low = 0;
  int points = 0;
  /// False if it reaches the top beam.
  bool top_is_seen = true;
};

/// The greatest extent along `axis` that an object of the class is taken to have.
float greatest_extent(const ClassPrior& prior, int axis);

/// Its size, and how much of it was seen.
float shape_score(const Appearance& seen, const ClassPrior& prior);

/// Whether the rays aimed at the body of the box end on its sides.
float solidity_score(const RayCounts& rays, const ClassPrior& prior);

/// Whether it stands free: `around` points lie next to the box or tower over it.
float isolation_score(const Appearance& seen, int around);

}  // namespace sightline::geometric
