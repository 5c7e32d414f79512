// IoU, GIoU and DIoU from the measures of a pair of boxes, and the chain rule back through them.
//
// This file has no include guard. Include it after pair_gradients-inl.h, where IouFormula is known.

/// A smaller divisor counts as 0. No float32 box has one, and nothing overflows above it.
inline constexpr double kLeastDivisor = 1e-150;
/// An IoU from here up is 1 but for rounding.
inline constexpr double kSameBox = 1 - 1e-14;

template <class V>
SIGHTLINE_FORMULA V quotient(V part, V whole) {
  return IfThenElse(whole < kLeastDivisor, 0, part / Max(whole, kLeastDivisor));
}

/// A pair's value, with its derivatives by the measures that it is made of.
template <class V>
struct Evaluation {
  V value = 0;
  V by_shared_area = 0, by_shared_height = 0;
  /// By either box's area or volume.
  V by_size = 0;
  /// By the hull's area for GIoU, and by its squared diameter for DIoU.
  V by_enclosure = 0;
  /// From the lower bottom to the higher top.
  V by_span = 0;
  /// By the squared distance of the centres.
  V by_distance = 0;
};

/// The hull's area or squared diameter, the same from either side.
template <class V>
SIGHTLINE_FORMULA V enclosure(IouKind kind, const Footprint<V>& one, const Footprint<V>& other) {
  const auto in_order = precedes(one, other);
  const Footprint<V> a = pick(in_order, one, other);
  const Footprint<V> b = pick(in_order, other, one);
  const Placement<V> at = place(a, b);
  return kind == IouKind::kGiou ? Hull<V>(a, b, at).area() : squared_diameter(a, b, at);
}

template <class V>
SIGHTLINE_FORMULA Evaluation<V> evaluate(IouFormula formula, const BasicSolid<V>& a,
                                         const BasicSolid<V>& b) {
  const bool is_3d = formula.metric == Metric::kIou3d;
  const V rise = b.z - a.z;
  const V height_or_gap = shared_length(a.half_z, b.half_z, rise);
  const V height = is_3d ? Max(0, height_or_gap) : V(1);
  const V span = 2 * (a.half_z + b.half_z) - height_or_gap;
  const V ground = footprint_overlap(a.footprint, b.footprint);
  const V shared = height * ground;
  if (formula.kind == IouKind::kOverlap) return {shared, height, ground};

  const V united = (size_of_solid(formula.metric, a) + size_of_solid(formula.metric, b)) - shared;
  const V iou = quotient(shared, united);
  const V per_united = quotient(V(1), united);
  Evaluation<V> result{iou};
  result.by_size = Neg(iou * per_united);
  if (formula.kind != IouKind::kIou) {
    const V enclosed = enclosure(formula.kind, a.footprint, b.footprint);
    if (formula.kind == IouKind::kGiou) {
      const V depth = is_3d ? span : V(1);
      const V per_hull = quotient(V(1), Max(enclosed * depth, united));
      const V filled = united * per_hull;
      result.value = iou - (1 - filled);
      result.by_size = result.by_size + per_hull;
      result.by_enclosure = Neg(filled * per_hull * depth);
      result.by_span = Neg(filled * per_hull * enclosed);
    } else {
      const Planar<V> offset{b.footprint.x - a.footprint.x, b.footprint.y - a.footprint.y};
      const V per_diameter = quotient(V(1), enclosed + span * span);
      const V penalty = Min((dot(offset, offset) + rise * rise) * per_diameter, 1);
      result.value = iou - penalty;
      result.by_distance = Neg(per_diameter);
      result.by_enclosure = penalty * per_diameter;
      result.by_span = 2 * span * result.by_enclosure;
    }
  }
  // What is shared also comes off the union.
  const V by_shared = per_united - result.by_size;
  result.by_shared_area = by_shared * height;
  result.by_shared_height = by_shared * ground;
  result.value = IfThenElse(iou >= kSameBox, 1, result.value);
  return result;
}

/// Derivatives by each field of a box.
template <class V>
struct BoxGradient {
  V fields[kBoxFields];
};

/// Of the value by `box`, which is either box of the evaluated pair.
template <class V>
SIGHTLINE_FORMULA BoxGradient<V> gradient_by(IouFormula formula, const Evaluation<V>& pair,
                                             const BasicSolid<V>& box, const BasicSolid<V>& other) {
  const Footprint<V>& frame = other.footprint;
  const Footprint<V>& own = box.footprint;
  const Placement<V> at = place(frame, own);
  const V size_by_area = formula.metric == Metric::kIou3d ? 2 * box.half_z : V(1);

  // Boxes that touch count as apart, whichever way the rounding falls.
  const V touch = -kTie * (Min(frame.half_x, frame.half_y) + Min(own.half_x, own.half_y));
  PlacedGradient<V> flat{};
  flat.add(IfThenElse(separation(frame, own, at) >= touch, 0, pair.by_shared_area),
           shared_area_gradient(frame, own, at));
  flat.add(pair.by_size * size_by_area, {0, 0, 4 * own.half_y, 4 * own.half_x, 0});
  if (formula.kind == IouKind::kGiou) {
    flat.add(pair.by_enclosure, hull_area_gradient(frame, own, at));
  } else if (formula.kind == IouKind::kDiou) {
    flat.add(pair.by_enclosure, squared_diameter_gradient(frame, own, at));
    flat.add(pair.by_distance, {2 * at.x, 2 * at.y, 0, 0, 0});
  }

  // The top and the bottom each bound either the shared height or the span.
  const V rise = box.z - other.z;
  const V if_inner =
      IfThenElse(Abs(rise) >= (1 - kTie) * (box.half_z + other.half_z), 0, pair.by_shared_height);
  const V top_is_inner = leads(other.half_z, box.half_z + rise);
  const V bottom_is_inner = leads(other.half_z, box.half_z - rise);
  const V by_top = top_is_inner * if_inner + (1 - top_is_inner) * pair.by_span;
  const V by_depth = bottom_is_inner * if_inner + (1 - bottom_is_inner) * pair.by_span;

  const V across = flat.y * at.mirror;
  BoxGradient<V> gradient{
      {flat.x * frame.cos - across * frame.sin, flat.x * frame.sin + across * frame.cos,
       (by_top - by_depth) + 2 * rise * pair.by_distance, 0.5 * flat.half_x, 0.5 * flat.half_y,
       0.5 * (by_top + by_depth) + pair.by_size * area(own), flat.yaw * at.mirror}};
  if (formula.kind == IouKind::kOverlap) return gradient;
  // At the maximum, only rounding would be left, and an optimiser may scale that up.
  for (V& field : gradient.fields) field = IfThenElse(pair.value == 1, 0, field);
  return gradient;
}
