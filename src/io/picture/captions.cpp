#include "io/picture/captions.hpp"

#include <algorithm>
#include <array>

namespace sightline::io {

bool CaptionLayout::claim(const Rect& area) {
  const Rect padded = area.grown(1.5);
  const auto in_the_way = [&](const Rect& other) { return other.overlaps(padded); };
  if (!plot_.contains(padded) || std::any_of(taken_.begin(), taken_.end(), in_the_way))
    return false;
  block(area);
  return true;
}

std::optional<Rect> CaptionLayout::claim_near(const Rect& target, Point size, double gap) {
  constexpr int kRings = 3;
  // Above and below come first, then beside, then the corners.
  constexpr std::array<Point, 12> kSides{{{0, -1},
                                          {0, 1},
                                          {1, 0},
                                          {-1, 0},
                                          {0.6, -1},
                                          {-0.6, -1},
                                          {0.6, 1},
                                          {-0.6, 1},
                                          {1, -1},
                                          {-1, -1},
                                          {1, 1},
                                          {-1, 1}}};
  for (int ring = 0; ring < kRings; ++ring) {
    const Point reach = (target.grown(3 + ring * gap).size() + size) * 0.5;
    for (const Point side : kSides) {
      const Point corner = target.centre() + Point{side.x * reach.x, side.y * reach.y} - size * 0.5;
      const Point on_pixel{std::round(corner.x), std::round(corner.y)};
      if (const Rect area{on_pixel, on_pixel + size}; claim(area)) return area;
    }
  }
  return std::nullopt;
}

}  // namespace sightline::io
