// Placing captions on the plot so that none covers another, or a box.
#pragma once

#include <optional>
#include <vector>

#include "io/picture/canvas.hpp"

namespace sightline::io {

class CaptionLayout {
 public:
  explicit CaptionLayout(const Rect& plot) : plot_(plot) {}

  /// Keeps captions off this area.
  void block(const Rect& area) { taken_.push_back(area); }
  /// Takes the area if it is free and on the plot.
  bool claim(const Rect& area);
  /// Takes the nearest free place around `target`, in rings `gap` apart.
  std::optional<Rect> claim_near(const Rect& target, Point size, double gap);

 private:
  Rect plot_;
  std::vector<Rect> taken_;
};

}  // namespace sightline::io
