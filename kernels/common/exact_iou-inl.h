// The value of a pair of boxes in float64, written once for a lane type V: a double, or a vector of
// them. Each lane gets the bits that a double would.
//
// This file has no include guard. Include it after overlap-inl.h, in a namespace that also declares
// IfThenElse, And, Or and AllTrue for what comparisons of V give. A double converts to V.

/// A valid box, ready for any number of pairs.
template <class V>
struct BasicSolid {
  Footprint<V> footprint;
  V z, half_z;
};

template <class V>
SIGHTLINE_FORMULA BasicSolid<V> make_solid(V x, V y, V z, V dx, V dy, V dz, V cos, V sin) {
  return {{x, y, 0.5 * dx, 0.5 * dy, cos, sin}, z, 0.5 * dz};
}

/// The canonical order, which makes a pair's value the same from either side.
template <class V>
SIGHTLINE_FORMULA auto precedes(const Footprint<V>& a, const Footprint<V>& b) {
  auto is_first = a.sin < b.sin;
  is_first = Or(a.cos < b.cos, And(a.cos == b.cos, is_first));
  is_first = Or(a.y < b.y, And(a.y == b.y, is_first));
  is_first = Or(a.x < b.x, And(a.x == b.x, is_first));
  is_first = Or(a.half_y < b.half_y, And(a.half_y == b.half_y, is_first));
  return Or(a.half_x < b.half_x, And(a.half_x == b.half_x, is_first));
}

template <class Mask, class V>
SIGHTLINE_FORMULA Footprint<V> pick(Mask first, const Footprint<V>& a, const Footprint<V>& b) {
  return {IfThenElse(first, a.x, b.x),           IfThenElse(first, a.y, b.y),
          IfThenElse(first, a.half_x, b.half_x), IfThenElse(first, a.half_y, b.half_y),
          IfThenElse(first, a.cos, b.cos),       IfThenElse(first, a.sin, b.sin)};
}

template <class V>
SIGHTLINE_FORMULA V area(const Footprint<V>& box) {
  return 4 * box.half_x * box.half_y;
}

/// Stands in for a cos or sin of 0.
inline constexpr double kTinySlope = 1e-150;

/// Exactly 0 for footprints that are apart or only touch.
template <class V>
SIGHTLINE_FORMULA V footprint_overlap(const Footprint<V>& one, const Footprint<V>& other) {
  const auto in_order = precedes(one, other);
  const Footprint<V> a = pick(in_order, one, other);
  const Footprint<V> b = pick(in_order, other, one);
  const Placement<V> at = place(a, b);
  const auto are_apart = separation(a, b, at) >= 0;
  if (AllTrue(are_apart)) return 0;

  // The overlap lies where a strip of a crosses a strip of b. That bound takes over for slivers so
  // thin that the integral's rounding would outweigh their area.
  const V strips = 4 * Min(Min(a.half_y * b.half_y, a.half_x * b.half_x) / Max(at.sin, kTinySlope),
                           Min(a.half_y * b.half_x, a.half_x * b.half_y) / Max(at.cos, kTinySlope));
  const V most = Min(Min(area(a), area(b)), strips);
  return IfThenElse(are_apart, 0, Min(Max(shared_area(a, b, at, kTinySlope), 0), most));
}

/// The shared area, or for iou_3d the shared volume.
template <class V>
SIGHTLINE_FORMULA V overlap(Metric metric, const BasicSolid<V>& a, const BasicSolid<V>& b) {
  const V height = metric == Metric::kIou3d ? shared_length(a.half_z, b.half_z, b.z - a.z) : V(1);
  const auto are_apart = 0 >= height;
  if (AllTrue(are_apart)) return 0;
  return IfThenElse(are_apart, 0, height * footprint_overlap(a.footprint, b.footprint));
}

template <class V>
SIGHTLINE_FORMULA V size_of_solid(Metric metric, const BasicSolid<V>& box) {
  return metric == Metric::kIou3d ? area(box.footprint) * (2 * box.half_z) : area(box.footprint);
}

template <class V>
SIGHTLINE_FORMULA V iou_or_overlap(Metric metric, bool overlap_only, const BasicSolid<V>& a,
                                   const BasicSolid<V>& b) {
  const V shared = overlap(metric, a, b);
  if (overlap_only) return shared;
  const auto are_apart = shared == 0;
  if (AllTrue(are_apart)) return 0;
  const V united = (size_of_solid(metric, a) + size_of_solid(metric, b)) - shared;
  return IfThenElse(are_apart, 0, Min(shared / united, 1));
}
