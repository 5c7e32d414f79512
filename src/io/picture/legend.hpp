// The column beside the plot: classes with their counts, symbols and the scale of heights.
#pragma once

#include "io/picture/canvas.hpp"
#include "io/picture/content.hpp"

namespace sightline::io {

/// `unit` is the size in pixels of one pixel of the default picture.
void draw_legend(Canvas& page, const Rect& area, const Scene& scene, const Content& content,
                 const View& view, double unit);

}  // namespace sightline::io
