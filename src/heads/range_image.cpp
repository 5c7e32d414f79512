#include "heads/range_image.hpp"

#include <algorithm>
#include <limits>

namespace sightline::geometric {
namespace {

// Columns step evenly round the diamond |x| + |y| = 1, which needs no arctangent: 0.22 to 0.45
// degrees each. Rows step evenly in slope, z over ground distance: from -31 to +16 degrees.
constexpr int kColumns = 1024;
constexpr int kRows = 112;
constexpr float kLeastSlope = -0.6F;
constexpr float kRowsPerSlope = 125;
constexpr float kStepsPerMetre = 100;
constexpr std::uint16_t kNoReturn = std::numeric_limits<std::uint16_t>::max();

// A probe looks at about this many columns and rows at most, however near the solid is.
constexpr int kProbeColumns = 24;
constexpr int kProbeRows = 6;
// A return this near to the solid still counts as on it.
constexpr float kSkin = 0.2F;

// From 0 to kColumns, counter-clockwise from -y.
float column_position(float x, float y) {
  constexpr float kQuarter = kColumns / 4.0F;
  const float from_minus_y = 1 + y / (std::abs(x) + std::abs(y) + 1e-6F);
  return kQuarter * (2 - std::copysign(2 - from_minus_y, x));
}

float row_position(float distance, float z) { return (z / distance - kLeastSlope) * kRowsPerSlope; }

// `value` within 0 to `most`; NaN gives 0.
int clamped(float value, float most) {
  const float positive = value > 0 ? value : 0;
  return static_cast<int>(positive < most ? positive : most);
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

}  // namespace

RangeImage::RangeImage() : distances_(std::size_t{kColumns} * kRows), directions_(kColumns) {
  for (int column = 0; column < kColumns; ++column) {
    const float quarters = (static_cast<float>(column) + 0.5F) * 4 / kColumns;
    const float y = 1 - std::abs(quarters - 2);
    const float x = std::copysign(1 - std::abs(y), 2 - quarters);
    const float length = length_of({x, y});
    directions_[column] = {x / length, y / length};
  }
}

void RangeImage::clear() {
  std::fill(distances_.begin(), distances_.end(), kNoReturn);
  top_row_ = 0;
}

void RangeImage::add(const float* x, const float* y, const float* z, int count) {
  int pixels[kBlock];
  int steps[kBlock];
  int top_row = top_row_;
  for (int i = 0; i < count; ++i) {  // Free of branches, so that it vectorises.
    const float distance = length_of({x[i], y[i]});
    const int row = clamped(row_position(distance, z[i]), kRows - 1);
    pixels[i] = clamped(column_position(x[i], y[i]), kColumns - 1) * kRows + row;
    steps[i] = clamped(distance * kStepsPerMetre, kNoReturn);
    top_row = std::max(top_row, row);
  }
  top_row_ = top_row;
  for (int i = 0; i < count; ++i) {
    std::uint16_t& nearest = distances_[pixels[i]];
    nearest = std::min(nearest, static_cast<std::uint16_t>(steps[i]));
  }
}

bool RangeImage::sees_above(float distance, float z) const {
  return row_position(distance, z) + 2 < static_cast<float>(top_row_);
}

RayCounts RangeImage::probe(const Footprint& footprint, Interval z) const {
  const auto column_of = [](Vec2 p) { return clamped(column_position(p[0], p[1]), kColumns - 1); };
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
  const auto [inside, squareness] = cross(directions_[column], footprint);
  // Real corners are round, so a ray that only clips one proves nothing.
  const float width = std::min(footprint.along[0].length(), footprint.along[1].length());
  if (inside.length() < width / 2) return;

  // The first and last rows gather everything beyond the image.
  const int first = std::max(clamped(row_position(inside.min, z.min) + 0.5F, kRows - 1), 1);
  const int end = clamped(row_position(inside.min, z.max) + 0.5F, kRows - 1);
  const int step = (end - first) / kProbeRows + 1;
  const std::uint16_t* const distances = &distances_[static_cast<std::size_t>(column) * kRows];
  for (int row = first; row < end; row += std::max(step, 1)) {
    if (distances[row] == kNoReturn) continue;
    const float distance = static_cast<float>(distances[row]) / kStepsPerMetre;
    const float depth = (distance - inside.min) * squareness;
    if (depth < -kSkin) {
      ++counts.hidden;
    } else if (distance > inside.max + kSkin) {
      ++counts.passed;
    } else {
      ++counts.hits;
      counts.depth += std::max(depth, 0.0F);
    }
  }
}

}  // namespace sightline::geometric
