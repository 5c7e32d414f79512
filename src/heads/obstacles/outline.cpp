#include "heads/obstacles/outline.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "core/bits.hpp"
#include "heads/geometric/l_shape.hpp"

namespace sightline::obstacles {
namespace {

// A rectangle this thin has no room for free space.
constexpr float kThin = 0.45F;
// The length and width of the largest thing that may be solid behind the sides that it shows.
constexpr float kSolidLength = 6.5F;
constexpr float kSolidWidth = 3;
// A surface may lie this far behind its side. Beyond that, a box may cover so many square metres.
constexpr float kSurfaceRelief = 0.2F;
constexpr float kMostOpenArea = 0.5F;
// Sides are measured in slices, which are wider if there would be too many.
constexpr float kSideSlice = 0.4F;
constexpr float kGapSlice = 0.1F;
constexpr int kMostSideSlices = 64;
// A cluster that strays this far from its chord has a corner.
constexpr float kLeastBend = 0.3F;
// A part has at least this share of the chord, which bounds the depth of the cuts.
constexpr float kLeastShare = 0.125F;

Vec2 offset_from(Vec2 start, Vec2 point) { return {point[0] - start[0], point[1] - start[1]}; }
float dot(Vec2 a, Vec2 b) { return a[0] * b[0] + a[1] * b[1]; }

// Returns how many cells pass. It has no branch, and leaves one order on every standard library.
template <class Test>
int pass_to_front(StandingCell* cells, int count, const Test& test) {
  int passed = 0;
  for (int i = 0; i < count; ++i) {
    const StandingCell cell = cells[i];
    cells[i] = cells[passed];
    cells[passed] = cell;
    passed += static_cast<int>(test(cell.position));
  }
  return passed;
}

template <class Measure>
Vec2 position_of_greatest(const StandingCell* cells, int count, const Measure& measure) {
  // Floats from 0 up are ordered as their bits are, which leaves room for the index.
  std::uint64_t best = 0;
  for (int i = 0; i < count; ++i) {
    const std::uint64_t bits = bit_cast<std::uint32_t>(std::abs(measure(cells[i].position)));
    best = std::max(best, bits << 32 | static_cast<std::uint32_t>(i));
  }
  return cells[static_cast<std::uint32_t>(best)].position;
}

Footprint bounds_in(const geometric::Axes& axes, const StandingCell* cells, int count) {
  Footprint bounds{axes, {}};
  for (int i = 0; i < count; ++i) bounds.include(cells[i].position);
  return bounds;
}

// Equal slices of one side of a rectangle.
class Slices {
 public:
  Slices(Interval side, float width)
      : start_(side.min),
        count_(std::min(static_cast<int>(side.length() / width) + 1, kMostSideSlices)),
        width_(std::max(side.length(), 0.01F) / static_cast<float>(count_)),
        per_metre_(1 / width_) {}

  int count() const { return count_; }
  float width() const { return width_; }
  int at(float place) const {
    return std::clamp(static_cast<int>((place - start_) * per_metre_), 0, count_ - 1);
  }

 private:
  float start_;
  int count_;
  float width_;
  float per_metre_;
};

// Between the cells and the rectangle's two sides across `axis`: the lower one, then the upper.
// An empty slice has none, since beams that graze a side leave gaps in it.
std::array<float, 2> open_areas(const StandingCell* cells, int count, const Footprint& rectangle,
                                int axis) {
  const Interval depth = rectangle.along[axis];
  const Slices slices(rectangle.along[1 - axis], kSideSlice);
  std::array<Interval, kMostSideSlices> filled;
  for (int i = 0; i < count; ++i) {
    const Vec2 local = rectangle.axes.to_local(cells[i].position);
    filled[slices.at(local[1 - axis])].include(local[axis]);
  }
  std::array<float, 2> areas{};
  for (int index = 0; index < slices.count(); ++index) {
    if (filled[index].min > filled[index].max) continue;
    const float gaps[] = {filled[index].min - depth.min, depth.max - filled[index].max};
    for (int end = 0; end < 2; ++end)
      areas[end] += std::max(gaps[end] - kSurfaceRelief, 0.0F) * slices.width();
  }
  return areas;
}

}  // namespace

Footprint straight_rectangle(const StandingCell* cells, int count) {
  Vec2 sum{};
  Vec2 doubled{};  // The sum of the offsets' squares as complex numbers, whose angles are doubled.
  for (int i = 0; i < count; ++i) {
    const auto [x, y] = offset_from(cells[0].position, cells[i].position);
    sum = {sum[0] + x, sum[1] + y};
    doubled = {doubled[0] + (x * x - y * y), doubled[1] + 2 * x * y};
  }
  const auto total = static_cast<float>(count);
  doubled = {doubled[0] - (sum[0] * sum[0] - sum[1] * sum[1]) / total,
             doubled[1] - 2 * sum[0] * sum[1] / total};
  // Halves the angle, to within the quarter turn that makes no difference to a rectangle.
  const Vec2 direction{doubled[0] + std::copysign(geometric::length_of(doubled), doubled[0]),
                       doubled[1]};
  return bounds_in(geometric::axes_facing(direction), cells, count);
}

Footprint fitted_rectangle(const StandingCell* cells, int count, const Footprint& straight) {
  if (straight.along[1 - straight.longer_axis()].length() < kSurfaceRelief) return straight;
  const auto area_of = [](const Footprint& rectangle) {
    return (rectangle.along[0].length() + kSurfaceRelief) *
           (rectangle.along[1].length() + kSurfaceRelief);
  };
  const Footprint fitted = bounds_in(geometric::fit_l_shape(cells, count), cells, count);
  return area_of(straight) < 0.7F * area_of(fitted) ? straight : fitted;
}

float open_area_in_front(const StandingCell* cells, int count, const Footprint& rectangle) {
  const bool holds_sensor = rectangle.contains({0, 0});
  float area = 0;
  for (int axis = 0; axis < 2; ++axis) {
    const Interval along = rectangle.along[axis];
    if (along.contains(0) && !holds_sensor) continue;
    const auto [lower, upper] = open_areas(cells, count, rectangle, axis);
    area = std::max(area, holds_sensor ? lower + upper : along.min > 0 ? lower : upper);
  }
  return area;
}

bool is_tight(const StandingCell* cells, int count, const Footprint& rectangle) {
  const int across = 1 - rectangle.longer_axis();
  const float width = rectangle.along[across].length();
  if (width <= kThin) return true;
  if (width > kSolidWidth || rectangle.contains({0, 0})) return false;
  if (rectangle.along[1 - across].length() <= kSolidLength)
    return open_area_in_front(cells, count, rectangle) <= kMostOpenArea;
  const auto [lower, upper] = open_areas(cells, count, rectangle, across);
  return lower + upper <= 2 * kMostOpenArea;
}

int cut_at_gap(StandingCell* cells, int count, const Footprint& rectangle, float gap) {
  for (int axis = 0; axis < 2; ++axis) {
    if (rectangle.along[axis].length() <= gap) continue;
    const Slices slices(rectangle.along[axis], kGapSlice);
    const auto slice_of = [&](Vec2 point) {
      return slices.at(rectangle.axes.to_local(point)[axis]);
    };
    std::uint64_t filled = 0;
    for (int i = 0; i < count; ++i) filled |= std::uint64_t{1} << slice_of(cells[i].position);
    // A bit is left for each slice that starts a long enough run of empty ones.
    std::uint64_t starts = ~filled & (~std::uint64_t{0} >> (kMostSideSlices - slices.count()));
    const int run = std::min(static_cast<int>(gap / slices.width()), slices.count());
    for (int more = 1; more < run; ++more) starts &= starts >> 1;
    if (starts == 0) continue;
    const int cut = bit_width(starts) - 1;
    const int first =
        pass_to_front(cells, count, [&](Vec2 point) { return slice_of(point) < cut; });
    if (first < count) return first;
  }
  return 0;
}

// Across the chord between the two ends, which parts the arms of an L exactly.
int cut_in_two(StandingCell* cells, int count, const Footprint& rectangle) {
  const int axis = rectangle.longer_axis();
  const auto farthest_from = [&](float place) {
    return position_of_greatest(
        cells, count, [&](Vec2 point) { return rectangle.axes.to_local(point)[axis] - place; });
  };
  const Vec2 start = farthest_from(rectangle.along[axis].max);
  const Vec2 chord = offset_from(start, farthest_from(rectangle.along[axis].min));
  const float squared_length = dot(chord, chord);
  const auto along = [&](Vec2 point) { return dot(offset_from(start, point), chord); };
  const auto aside = [&](Vec2 point) {
    return dot(offset_from(start, point), {-chord[1], chord[0]});
  };
  const Vec2 corner = position_of_greatest(cells, count, aside);
  const bool bends = std::abs(aside(corner)) > kLeastBend * std::sqrt(squared_length);
  const float share = bends ? along(corner) / squared_length : 0.5F;
  const float cut = squared_length * std::clamp(share, kLeastShare, 1 - kLeastShare);
  return pass_to_front(cells, count, [&](Vec2 point) { return along(point) < cut; });
}

}  // namespace sightline::obstacles
