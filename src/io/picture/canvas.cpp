#include "io/picture/canvas.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace sightline::io {
namespace {

std::uint8_t blended(std::uint8_t under, float over, float opacity) {
  const float base = under;
  return static_cast<std::uint8_t>(base + (over - base) * opacity + 0.5F);  // NOLINT(*-roundings)
}

/// The pixels, out of `count`, that an interval touches.
struct Span {
  int first = 0, end = 0;

  Span(double low, double high, int count) {
    if (!(low <= high)) return;
    first = static_cast<int>(std::clamp<double>(low, 0, count));
    end = static_cast<int>(std::clamp<double>(high + 1, 0, count));
  }
};

/// A side of a convex polygon. Its coverage is 0 half a pixel outside and 1 half a pixel inside.
struct Edge {
  Point inward;
  double offset = 1;

  double coverage(double x, double y) const { return inward.x * x + inward.y * y + offset; }
};

/// A polygon with fewer sides, or a side of no length, gets edges that cover everything.
using Edges = std::array<Edge, 4>;

Span row_span(const Edges& edges, double y, double low, double high, int width) {
  for (const Edge& edge : edges) {
    if (edge.inward.x == 0) continue;
    const double crossing = -edge.coverage(0, y) / edge.inward.x;
    if (edge.inward.x > 0) low = std::max(low, crossing);
    if (edge.inward.x < 0) high = std::min(high, crossing);
  }
  return {low, high, width};
}

}  // namespace

Colour mix(Colour a, Colour b, double share) {
  const auto between = [share](float from, float to) {
    return from + (to - from) * static_cast<float>(share);
  };
  return {between(a.red, b.red), between(a.green, b.green), between(a.blue, b.blue)};
}

Canvas::Canvas(int width, int height, Colour background) : image_{width, height, {}} {
  const std::size_t row_bytes = std::size_t{3} * width;
  image_.rgb.resize(row_bytes * height);
  for (int x = 0; x < width; ++x) blend(x, 0, background);
  for (int y = 1; y < height; ++y)
    std::copy_n(image_.rgb.data(), row_bytes, &image_.rgb[y * row_bytes]);
}

void Canvas::blend(int x, int y, Colour colour) {
  if (x < 0 || y < 0 || x >= image_.width || y >= image_.height) return;
  std::uint8_t* pixel = &image_.rgb[std::size_t{3} * (y * image_.width + x)];
  pixel[0] = blended(pixel[0], colour.red, colour.opacity);
  pixel[1] = blended(pixel[1], colour.green, colour.opacity);
  pixel[2] = blended(pixel[2], colour.blue, colour.opacity);
}

void Canvas::fill(std::initializer_list<Point> corners, Colour colour) {
  const Point* corner = corners.begin();
  const Point first_side = (corner[1] - corner[0]).normal();
  const Point second_side = corner[2] - corner[1];
  const double turn = first_side.x * second_side.x + first_side.y * second_side.y;
  if (turn == 0 || !std::isfinite(turn)) return;

  Edges edges;
  Rect extent{corner[0], corner[0]};
  for (std::size_t i = 0; i < corners.size(); ++i) {
    extent = extent.with(corner[i]);
    const Point side = corner[(i + 1) % corners.size()] - corner[i];
    if (side.length() == 0) continue;
    const Point inward = side.normal() * (std::copysign(1.0, turn) / side.length());
    edges[i] = {inward, 0.5 - inward.x * corner[i].x - inward.y * corner[i].y};
  }
  extent = extent.grown(0.5);
  const Span rows(extent.min.y, extent.max.y, image_.height);
  for (int y = rows.first; y < rows.end; ++y) {
    const Span columns = row_span(edges, y + 0.5, extent.min.x, extent.max.x, image_.width);
    for (int x = columns.first; x < columns.end; ++x) {
      double coverage = 1;
      for (const Edge& edge : edges)
        coverage *= std::clamp(edge.coverage(x + 0.5, y + 0.5), 0.0, 1.0);
      blend(x, y, colour.faded(coverage));
    }
  }
}

void Canvas::fill(const Rect& rect, Colour colour) {
  fill({rect.min, {rect.max.x, rect.min.y}, rect.max, {rect.min.x, rect.max.y}}, colour);
}

void Canvas::disc(Point centre, double radius, Colour colour) {
  const Span rows(centre.y - radius, centre.y + radius, image_.height);
  const Span columns(centre.x - radius, centre.x + radius, image_.width);
  for (int y = rows.first; y < rows.end; ++y) {
    for (int x = columns.first; x < columns.end; ++x) {
      const double coverage = radius + 0.5 - (Point{x + 0.5, y + 0.5} - centre).length();
      if (coverage > 0) blend(x, y, colour.faded(std::min(coverage, 1.0)));
    }
  }
}

void Canvas::line(Point from, Point to, double width, Colour colour) {
  if (width < 1) colour = colour.faded(std::exchange(width, 1.0));
  const Point side = (to - from).normal() * (width / 2 / (to - from).length());
  fill({from + side, to + side, to - side, from - side}, colour);
}

void Canvas::overlay(const Canvas& other, Point corner, double opacity) {
  const Image& over = other.image_;
  const auto share = static_cast<float>(opacity);
  const int row_bytes = 3 * over.width;
  for (std::int64_t y = 0; y < over.height; ++y) {
    const std::uint8_t* source = &over.rgb[y * row_bytes];
    std::uint8_t* target =
        &image_.rgb[3 * ((std::lround(corner.y) + y) * image_.width + std::lround(corner.x))];
    for (int i = 0; i < row_bytes; ++i) target[i] = blended(target[i], source[i], share);
  }
}

}  // namespace sightline::io
