// IoU, GIoU and DIoU with their gradients, for the losses that train a detector.
//
// Boxes are float64, float32 or float16, and are not rounded. A value beyond float32's range makes
// a box invalid. All is computed in float64 on the host, with the same bits on every instruction
// set and thread count.
//
// Units and axes are those of boxes.hpp. Every view is in host memory, with any strides, and no
// output overlaps another view. The calls allocate nothing, and spread large inputs over the
// context's threads. Any threads may call them at once, each with its own outputs.
#pragma once

#include "sightline/boxes.hpp"
#include "sightline/context.hpp"
#include "sightline/export.hpp"
#include "sightline/status.hpp"
#include "sightline/suppression.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

/// The hull is the convex hull of both footprints. For kIou3d, it is the upright prism over that,
/// from the lower bottom to the higher top.
enum class IouKind {
  /// From 0 to 1, as in iou.hpp.
  kIou,
  /// IoU - 1 + union / hull, from -1 to 1. Two boxes of zero size give -1.
  kGiou,
  /// IoU - (the distance of the centres / the longest distance in the hull)², from -1 to 1.
  kDiou,
  /// The shared area in m², or for kIou3d the shared volume in m³.
  kOverlap,
};

struct IouFormula {
  /// kIouBev, kIou3d or kIouAligned.
  Metric metric = Metric::kIouBev;
  IouKind kind = IouKind::kIou;
};

/// `values` is float32 or float64: [N, M] for each of `a` with each of `b`, or [N] for a[i] with
/// b[i]. They do not depend on which box comes first, and an invalid box gives NaN. Unless a box is
/// float64, kIou and kOverlap have the bits that iou_matrix gives.
SIGHTLINE_API Status iou_forward(const BoxesView& a, const BoxesView& b, const TensorView& values,
                                 const IouFormula& formula = {}, const Context& context = {});

/// Writes the gradients of the sum of `weights` times iou_forward's values. `weights` has the shape
/// of those, and the gradients are [7, N] and [7, M]. Each is float32 or float64. Leave a gradient
/// unset if it is not needed.
///
/// Where edges or faces coincide, the gradient is the mean of those on either side. The overlap of
/// boxes that only touch has a gradient of 0, and so has a ratio that is 1. A pair with an invalid
/// box gives NaN to both boxes, unless its weight is 0. Fields that the metric does not read get 0.
SIGHTLINE_API Status iou_backward(const BoxesView& a, const BoxesView& b,
                                  const ConstTensorView& weights, const TensorView& a_gradient,
                                  const TensorView& b_gradient, const IouFormula& formula = {},
                                  const Context& context = {});

}  // namespace sightline
