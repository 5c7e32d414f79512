// The IoU of many pairs of boxes, for trackers and evaluation.
//
// Values are computed in float64. They lie in [0, 1], within 1e-5 of the true value also for
// slivers, coincident edges and map coordinates in the millions, and do not depend on which box
// comes first. Boxes that are apart, or of zero size, give exactly 0; an invalid box gives NaN.
//
// Units and axes are those of boxes.hpp. Both sets of boxes are in one frame. Any threads may call
// these at once, each with its own `out`.
#pragma once

#include "sightline/boxes.hpp"
#include "sightline/context.hpp"
#include "sightline/export.hpp"
#include "sightline/status.hpp"
#include "sightline/suppression.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

struct IouOptions {
  /// kIouBev, kIou3d or kIouAligned.
  Metric metric = Metric::kIouBev;
  /// Gives the shared area in m², or for kIou3d the shared volume in m³, instead of the ratio.
  bool overlap_only = false;
};

/// out[i, j] is the IoU of a[i] and b[j]. `out` is float32 or float64 [N, M], with any strides.
/// The boxes must not overlap `out`. It allocates nothing. With all three in host memory, it
/// spreads large inputs over the context's threads, and returns once `out` is complete. With all
/// three on a CUDA context's device, it only enqueues, and gives the same values. A mix is an
/// error.
SIGHTLINE_API Status iou_matrix(const BoxesView& a, const BoxesView& b, const TensorView& out,
                                const IouOptions& options = {}, const Context& context = {});

/// Row by row: out[i] is the IoU of a[i] and b[i], and `out` is [N].
SIGHTLINE_API Status iou_pairs(const BoxesView& a, const BoxesView& b, const TensorView& out,
                               const IouOptions& options = {}, const Context& context = {});

}  // namespace sightline
