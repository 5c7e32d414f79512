// The part of the picture that shows the world: range rings, points, boxes and their captions.
#pragma once

#include <string>
#include <vector>

#include "io/picture/canvas.hpp"
#include "io/picture/content.hpp"

namespace sightline::io {

/// A box as it lies on a canvas.
struct Footprint {
  Point centre;
  /// Of length 1.
  Point heading;
  double half_length = 0, half_width = 0;
};

/// In these functions, `unit` is the size in pixels of one pixel of the default picture.
void draw_outline(Canvas& canvas, const Footprint& footprint, double width, Colour colour);
void draw_box(Canvas& canvas, const Footprint& footprint, Colour colour, double unit);
void draw_dashed_outline(Canvas& canvas, const Footprint& footprint, double unit);
void draw_sensor(Canvas& canvas, Point position, double unit);

void draw_plot(Canvas& canvas, const Content& content, const View& view,
               const std::vector<std::string>& class_names, double unit);

}  // namespace sightline::io
