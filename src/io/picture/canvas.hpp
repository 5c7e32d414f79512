// Anti-aliased drawing. Coordinates are pixels from the top left corner, and may lie far outside.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include "sightline/io/picture.hpp"

namespace sightline::io {

struct Point {
  double x = 0, y = 0;

  friend Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
  friend Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
  friend Point operator*(Point a, double factor) { return {a.x * factor, a.y * factor}; }
  double length() const { return std::sqrt(x * x + y * y); }
  Point normal() const { return {-y, x}; }
};

struct Rect {
  Point min, max;

  static Rect around(Point centre, Point half) { return {centre - half, centre + half}; }
  Point size() const { return max - min; }
  Point centre() const { return (min + max) * 0.5; }
  /// The smallest rectangle that also holds `p`.
  Rect with(Point p) const {
    return {{std::min(min.x, p.x), std::min(min.y, p.y)},
            {std::max(max.x, p.x), std::max(max.y, p.y)}};
  }
  Rect grown(double margin) const {
    return {min - Point{margin, margin}, max + Point{margin, margin}};
  }
  bool contains(Point p) const {
    return p.x >= min.x && p.x <= max.x && p.y >= min.y && p.y <= max.y;
  }
  bool contains(const Rect& other) const { return contains(other.min) && contains(other.max); }
  bool overlaps(const Rect& other) const {
    return min.x < other.max.x && other.min.x < max.x && min.y < other.max.y && other.min.y < max.y;
  }
};

struct Colour {
  /// 0 to 255.
  float red = 0, green = 0, blue = 0;
  float opacity = 1;

  static constexpr Colour from_hex(std::uint32_t rgb) {
    return {static_cast<float>(rgb >> 16U), static_cast<float>((rgb >> 8U) & 255U),
            static_cast<float>(rgb & 255U)};
  }
  constexpr Colour faded(double factor) const {
    return {red, green, blue, opacity * static_cast<float>(factor)};
  }
};

/// `share` of the way from a to b.
Colour mix(Colour a, Colour b, double share);

class Canvas {
 public:
  Canvas(int width, int height, Colour background);

  Rect bounds() const { return {{0, 0}, {1.0 * image_.width, 1.0 * image_.height}}; }
  Image take_image() { return std::move(image_); }

  /// A pixel outside the canvas is ignored.
  void blend(int x, int y, Colour colour);
  /// A convex polygon of three or four corners, in either order.
  void fill(std::initializer_list<Point> corners, Colour colour);
  void fill(const Rect& rect, Colour colour);
  void disc(Point centre, double radius, Colour colour);
  void line(Point from, Point to, double width, Colour colour);
  /// Lays another canvas over this one, within which it must fit.
  void overlay(const Canvas& other, Point corner, double opacity = 1);

 private:
  Image image_;
};

}  // namespace sightline::io
