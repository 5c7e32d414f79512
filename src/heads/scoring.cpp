#include "heads/scoring.hpp"

#include <algorithm>

namespace sightline::geometric {
namespace {

// 1 at 0, 0.62 at one deviation, 0.2 at two: a bell curve with heavier tails and no exp().
float bell(float deviations) {
  const float base = 1 + deviations * deviations / 8;
  return 1 / (base * base * base * base);
}

// 0 up to `none`, rising evenly to 1 at `full`.
float ramp(float value, float none, float full) {
  return std::clamp((value - none) / (full - none), 0.0F, 1.0F);
}

float share(int part, int rest) {
  return static_cast<float>(part) / static_cast<float>(std::max(part + rest, 1));
}

}  // namespace

float greatest_extent(const ClassPrior& prior, int axis) {
  return prior.size[axis] * (1 + 3 * prior.spread);
}

float shape_score(const Appearance& seen, const ClassPrior& prior) {
  std::array<float, 3> part{};
  for (int axis = 0; axis < 3; ++axis) part[axis] = seen.extents[axis] / prior.size[axis];
  const auto excess = [&](int axis) { return std::max(part[axis] - 1, 0.0F) / prior.spread; };

  // Length and width may be partly hidden, so only too much counts. The top is nearly always seen.
  const float size =
      bell(excess(0) / 1.5F) * bell(excess(1) / 1.5F) * bell((part[2] - 1) / prior.spread / 1.25F);
  // One whole side should show, and something behind it: a wall has no depth.
  const float side = ramp(std::max(part[0], part[1]), 0.3F, 0.8F);
  const float depth =
      0.25F + 0.75F * ramp(std::min(seen.extents[0], seen.extents[1]) / prior.size[1], 0.1F, 0.5F);
  const float length = 0.6F + 0.4F * ramp(part[0], 0.2F, 0.7F);
  const float grounded = 1 - ramp(seen.low / prior.size[2], 0.35F, 0.9F);
  const float support = share(seen.points, 15);
  return size * side * depth * length * grounded * support * (seen.top_is_seen ? 1 : 0.6F);
}

float solidity_score(const RayCounts& rays, const ClassPrior& prior) {
  const float opaque = bell(share(rays.passed, rays.hits + rays.hidden / 2) / 0.25F);
  const float mean_depth = rays.depth / static_cast<float>(std::max(rays.hits, 1));
  const float flush = bell(mean_depth / (0.2F + 0.05F * prior.size[1]));
  const float visible = 0.4F + 0.6F * ramp(share(rays.hits, rays.hidden), 0, 0.6F);
  return opaque * flush * visible;
}

float isolation_score(const Appearance& seen, int around) {
  return bell(share(around, seen.points) / 0.15F);
}

}  // namespace sightline::geometric
