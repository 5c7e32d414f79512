#include "heads/geometric/range_image.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace sightline::geometric {
namespace {

// The image measures distance as |x| + |y|, which needs no root. Columns step evenly round the
// diamond on which that is 1, which needs no arctangent: 0.22 to 0.45 degrees each. Rows step
// evenly in z over that distance, from at least 30 degrees down to 15 up.
constexpr int kColumns = RangeImage::kColumns;
constexpr int kRows = 128;
constexpr int kRowStride = kColumns + 32;  // So that a column does not fall into one cache set.
constexpr int kPixels = kRowStride * kRows;
constexpr float kLeastSlope = -0.6F;
constexpr float kRowsPerSlope = 145;
constexpr float kStepsPerMetre = 100;
constexpr std::uint16_t kNoReturn = std::numeric_limits<std::uint16_t>::max();
// Added to the steps of another sensor's point in a pixel that has no return of its own.
constexpr int kBorrowed = 0x8000;

constexpr float kLeastSlopeDistance = 5;
// In slope. A beam does not start at the origin, so its slope varies with distance.
constexpr float kTopBeamWidth = 0.015F;

// In metres. A view that was cut for a camera has its apex a little off the sensor.
constexpr float kEdgeWidth = 0.4F;

// A cloud with more points has about two for each pixel that it covers, so half of them will do.
constexpr std::int64_t kDenseCloud = 90'000;

// A probe looks at about this many columns and rows at most, however near the solid is.
constexpr int kProbeColumns = 16;
constexpr int kProbeRows = 5;
// A return this near to the solid still counts as on it.
constexpr float kSkin = 0.2F;

float diamond_distance(float x, float y) { return std::abs(x) + std::abs(y); }

// From 0 to kColumns, counter-clockwise from -y. `inverse` is 1 over the diamond distance.
float column_position(float x, float y, float inverse) {
  constexpr float kQuarter = kColumns / 4.0F;
  return 2 * kQuarter - std::copysign(kQuarter - kQuarter * y * inverse, x);
}

float row_position(float z, float inverse) { return (z * inverse - kLeastSlope) * kRowsPerSlope; }

// `value` within 0 to `most`; NaN gives 0.
int clamped(float value, float most) {
  const float positive = value > 0 ? value : 0;
  return static_cast<int>(positive < most ? positive : most);
}

// Draws every Stride-th point, of the sensor's own or of another's.
template <int Stride, bool IsBorrowed = false>
void draw(const float* x, const float* y, const float* z, int count, std::uint16_t* distances) {
  int pixels[RangeImage::kBlock];
  int steps[RangeImage::kBlock];
  const std::ptrdiff_t drawn = (count + Stride - 1) / Stride;
  for (std::ptrdiff_t i = 0; i < drawn; ++i) {  // Free of branches, so that it vectorises.
    const std::ptrdiff_t point = i * Stride;
    const float distance = diamond_distance(x[point], y[point]);
    const float inverse = 1 / distance;
    pixels[i] = clamped(row_position(z[point], inverse), kRows - 1) * kRowStride +
                clamped(column_position(x[point], y[point], inverse), kColumns - 1);
    steps[i] = clamped(distance * kStepsPerMetre, kNoReturn);
  }
  for (std::ptrdiff_t i = 0; i < drawn; ++i) {
    std::uint16_t& nearest = distances[pixels[i]];
    if (IsBorrowed && nearest >= kBorrowed)
      steps[i] = std::min<int>(steps[i] + kBorrowed, kNoReturn);
    nearest = std::min(nearest, static_cast<std::uint16_t>(steps[i]));
  }
}

// Where a ray from the sensor is inside a footprint, and how squarely it enters.
struct Crossing {
  Interval distance{0, kFar};
  float squareness = 1;
};

Crossing cross(Vec2 direction, const Footprint& footprint) {
  const Vec2 local = footprint.axes.to_local(direction);
  Crossing crossing;
  for (int axis = 0; axis < 2; ++axis) {
    const float reciprocal = 1 / (local[axis] + std::copysign(1e-9F, local[axis]));
    const float a = footprint.along[axis].min * reciprocal;
    const float b = footprint.along[axis].max * reciprocal;
    if (std::min(a, b) > crossing.distance.min) {
      crossing.distance.min = std::min(a, b);
      crossing.squareness = std::abs(local[axis]);
    }
    crossing.distance.max = std::min(crossing.distance.max, std::max(a, b));
  }
  return crossing;
}

int column_of(Vec2 p) {
  return clamped(column_position(p[0], p[1], 1 / diamond_distance(p[0], p[1])), kColumns - 1);
}

Vec2 direction_of(int column) {
  const float quarters = (static_cast<float>(column) + 0.5F) * 4 / kColumns;
  const float y = 1 - std::abs(quarters - 2);
  const float x = std::copysign(1 - std::abs(y), 2 - quarters);
  const float length = length_of({x, y});
  return {x / length, y / length};
}

}  // namespace

RangeImage::RangeImage() { distances_.reserve(kPixels); }

void RangeImage::clear(std::int64_t points) {
  thinned_ = points > kDenseCloud;
  points_added_ = 0;
  has_borrowed_ = false;
  std::fill_n(distances_.data(), kPixels, kNoReturn);
  top_slope_ = -kFar;
}

void RangeImage::add(const float* x, const float* y, const float* z, int count) {
  const std::int64_t before = std::exchange(points_added_, points_added_ + count);
  const auto first_multiple_of = [&](int stride) {
    return static_cast<int>((stride - before % stride) % stride);
  };
  if (thinned_) {
    const int first = first_multiple_of(2);
    draw<2>(x + first, y + first, z + first, count - first, distances_.data());
  } else {
    draw<1>(x, y, z, count, distances_.data());
  }
  // A prime stride meets every beam, however the cloud is ordered. Near points err in slope.
  constexpr int kStride = 13;
  for (int i = first_multiple_of(kStride); i < count; i += kStride) {
    const float distance = length_of({x[i], y[i]});
    if (distance > kLeastSlopeDistance) top_slope_ = std::max(top_slope_, z[i] / distance);
  }
}

// The view is what the longest run of columns with no return leaves over.
void RangeImage::finish() {
  std::array<std::uint16_t, kColumns> nearest;
  nearest.fill(kNoReturn);
  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < kColumns; ++column) {
      nearest[column] = std::min(nearest[column], distances_[row * kRowStride + column]);
    }
  }
  edges_.reset();
  for (int column = 0, blind = 0; column < 2 * kColumns && !edges_; ++column) {
    if (nearest[column % kColumns] == kNoReturn) {
      ++blind;
    } else if (const int run = std::exchange(blind, 0); run > kColumns / 2 && run < column) {
      edges_ = {direction_of(column % kColumns), direction_of((column - run - 1) % kColumns)};
    }
  }
  if (edges_) forward_ = {(*edges_)[0][0] + (*edges_)[1][0], (*edges_)[0][1] + (*edges_)[1][1]};
}

void RangeImage::measure_reach() {
  std::array<std::uint16_t, kColumns> reach{};
  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < kColumns; ++column) {
      const auto beyond = static_cast<std::uint16_t>(distances_[row * kRowStride + column] + 1);
      reach[column] = std::max(reach[column], beyond);  // kNoReturn wraps round to 0.
    }
  }
  reach_ = reach;
}

void RangeImage::borrow(const float* x, const float* y, const float* z, int count) {
  has_borrowed_ = true;
  draw<1, true>(x, y, z, count, distances_.data());
}

bool RangeImage::reaches(Vec2 point) const {
  // A sparse scan leaves columns empty, and a point in an object lies behind its near side.
  constexpr int kNeighbours = 2;
  constexpr float kInside = 1;
  const int middle = column_of(point);
  int reach = 0;
  for (int offset = -kNeighbours; offset <= kNeighbours; ++offset) {
    reach = std::max<int>(reach, reach_[(middle + offset + kColumns) % kColumns]);
  }
  const float needed = std::max(diamond_distance(point[0], point[1]) - kInside, 0.0F);
  return static_cast<float>(reach) > needed * kStepsPerMetre;
}

bool RangeImage::is_at_edge(Vec2 point) const {
  if (!edges_) return false;
  const auto left_of = [&](Vec2 edge) { return edge[0] * point[1] - edge[1] * point[0]; };
  return std::min(left_of((*edges_)[0]), -left_of((*edges_)[1])) < kEdgeWidth;
}

bool RangeImage::sees_above(float distance, float z) const {
  return z < (top_slope_ - kTopBeamWidth) * distance;
}

RayCounts RangeImage::probe(const Footprint& footprint, Interval z) const {
  const int middle = column_of(footprint.centre());
  int first = 0;
  int last = 0;
  for (const Vec2& corner : footprint.corners()) {
    const int offset = (column_of(corner) - middle + kColumns * 3 / 2) % kColumns - kColumns / 2;
    first = std::min(first, offset);
    last = std::max(last, offset);
  }
  RayCounts counts;
  const int step = (last - first) / kProbeColumns + 1;
  for (int offset = first + step / 2; offset <= last; offset += step) {
    probe_column((middle + offset + kColumns) % kColumns, footprint, z, counts);
  }
  return counts;
}

void RangeImage::probe_column(int column, const Footprint& footprint, Interval z,
                              RayCounts& counts) const {
  const Vec2 direction = direction_of(column);
  const auto [inside, squareness] = cross(direction, footprint);
  // Real corners are round, so a ray that only clips one proves nothing.
  const float width = std::min(footprint.along[0].length(), footprint.along[1].length());
  if (inside.length() < width / 2) return;

  const float metres_per_diamond = 1 / diamond_distance(direction[0], direction[1]);
  const float metres_per_step = metres_per_diamond / kStepsPerMetre;
  const float inverse = metres_per_diamond / inside.min;
  // The first and last rows gather everything beyond the image.
  const int first = std::max(clamped(row_position(z.min, inverse) + 0.5F, kRows - 1), 1);
  const int end = clamped(row_position(z.max, inverse) + 0.5F, kRows - 1);
  const int step = std::max(end - first, 0) / kProbeRows + 1;
  for (int row = first; row < end; row += step) {  // The outcomes cannot be predicted: no branches.
    const std::uint16_t steps = distances_[row * kRowStride + column];
    if (has_borrowed_ && steps >= kBorrowed) {
      // No ray went this way, so the point can only bear out the near side.
      const float distance = static_cast<float>(steps - kBorrowed) * metres_per_step;
      counts.hits += static_cast<int>(std::abs(distance - inside.min) * squareness < kSkin);
      continue;
    }
    const float distance = static_cast<float>(steps) * metres_per_step;
    const float depth = (distance - inside.min) * squareness;
    const int returned = static_cast<int>(steps != kNoReturn);
    const int before = static_cast<int>(depth < -kSkin);
    const int beyond = static_cast<int>(distance > inside.max + kSkin);
    const int hit = returned & ~(before | beyond);
    counts.hidden += before;
    counts.passed += returned & beyond;
    counts.hits += hit;
    counts.depth += static_cast<float>(hit) * (depth + std::abs(depth)) / 2;
  }
}

}  // namespace sightline::geometric
