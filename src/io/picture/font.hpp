// Text in the embedded font, through stb_truetype.
#pragma once

#include <string>
#include <string_view>

#include "io/picture/canvas.hpp"

namespace sightline::io {

enum class Align { kLeft, kCentre, kRight };

/// The font at one size, given in pixels to the em. Text is UTF-8.
struct Font {
  double size = 16;

  double width(std::string_view text) const;
  /// The text, cut short with an ellipsis if it is wider than `room`.
  std::string fitted(std::string_view text, double room) const;
  /// `anchor` is level with the middle of the capital letters.
  void draw(Canvas& canvas, Point anchor, std::string_view text, Colour colour,
            Align align = Align::kLeft) const;
};

}  // namespace sightline::io
