// How two boxes overlap, written once for a lane type V: a double, or a vector of floats.
//
// This file has no include guard. Include it in a namespace that declares, for V: Min, Max, Abs,
// Neg, CopySign, MulAdd, `V splat(V like, double value)`, and the macro SIGHTLINE_FORMULA.

/// A rectangle in the ground plane.
template <class V>
struct Footprint {
  V x, y;
  V half_x, half_y;
  V cos, sin;
};

/// The centre and heading of one footprint in the frame of another. The scene is mirrored so that
/// cos and sin are not negative, which changes no area.
template <class V>
struct Placement {
  V x, y;
  V cos, sin;
  /// -1 if y was negated, otherwise 1.
  V mirror;
};

template <class V>
SIGHTLINE_FORMULA Placement<V> place(const Footprint<V>& frame, const Footprint<V>& other) {
  // The centres are subtracted first, so map coordinates in the millions lose nothing.
  const V dx = other.x - frame.x;
  const V dy = other.y - frame.y;
  const V cos = MulAdd(other.cos, frame.cos, other.sin * frame.sin);
  const V sin = other.sin * frame.cos - other.cos * frame.sin;
  const V mirror = CopySign(splat(dx, 1), cos * sin);
  return {MulAdd(dx, frame.cos, dy * frame.sin), (dy * frame.cos - dx * frame.sin) * mirror,
          Abs(cos), Abs(sin), mirror};
}

/// Positive if a line separates the two footprints: the gap across the best of their four axes.
template <class V>
SIGHTLINE_FORMULA V separation(const Footprint<V>& a, const Footprint<V>& b,
                               const Placement<V>& at) {
  const V along_a = Abs(at.x) - (a.half_x + MulAdd(at.cos, b.half_x, at.sin * b.half_y));
  const V across_a = Abs(at.y) - (a.half_y + MulAdd(at.sin, b.half_x, at.cos * b.half_y));
  const V along_b = Abs(MulAdd(at.x, at.cos, at.y * at.sin)) -
                    (b.half_x + MulAdd(at.cos, a.half_x, at.sin * a.half_y));
  const V across_b =
      Abs(at.y * at.cos - at.x * at.sin) - (b.half_y + MulAdd(at.sin, a.half_x, at.cos * a.half_y));
  return Max(Max(along_a, across_a), Max(along_b, across_b));
}

/// An edge's unit direction, both parts positive, with their reciprocals.
template <class V>
struct Direction {
  V x, y;
  V per_x, per_y;
};

/// Where an edge crosses a frame's four sides, as rising distances from the edge's midpoint. The
/// part from `left` to `right` is inside the frame.
template <class V>
struct Crossings {
  V bottom, left, right, top;
};

/// Of the edge with midpoint (x, y) and the frame with these half extents.
template <class V>
SIGHTLINE_FORMULA Crossings<V> crossings(V half_x, V half_y, V x, V y, V half_length,
                                         const Direction<V>& direction) {
  const V start = Neg(half_length);
  const V bottom = Min(Max((Neg(half_y) - y) * direction.per_y, start), half_length);
  const V top = Min(Max((half_y - y) * direction.per_y, start), half_length);
  const V left = Min(Max((Neg(half_x) - x) * direction.per_x, bottom), top);
  const V right = Min(Max((half_x - x) * direction.per_x, bottom), top);
  return {bottom, left, right, top};
}

/// The integral of clamp(x) d clamp(y), both clamped to the frame.
struct EdgeIntegral {
  template <class V>
  static SIGHTLINE_FORMULA V along(const Footprint<V>& frame, V x, V y, V half_length,
                                   const Direction<V>& direction) {
    const Crossings<V> at = crossings(frame.half_x, frame.half_y, x, y, half_length, direction);
    const V twice_middle = at.left + at.right;
    const V mean_inside = MulAdd(direction.x * splat(x, 0.5), twice_middle, x);
    const V outside = frame.half_x * ((at.bottom + at.top) - twice_middle);
    return direction.y * MulAdd(at.right - at.left, mean_inside, outside);
  }
};

template <class T>
struct PerEdge {
  T right_side, left_side, front, rear;
};

/// What `Measure::along` gives for each of b's edges, in the frame of a. `least_slope` stands in
/// for a cos or sin of 0.
template <class Measure, class V>
SIGHTLINE_FORMULA auto over_edges(const Footprint<V>& a, const Footprint<V>& b,
                                  const Placement<V>& at, double least_slope) {
  const V cos = Max(at.cos, splat(at.x, least_slope));
  const V sin = Max(at.sin, splat(at.x, least_slope));
  const V per_both = splat(at.x, 1) / (cos * sin);
  const Direction<V> lengthwise{cos, sin, per_both * sin, per_both * cos};
  // The two ends run along (-sin, cos). They are mirrored in x.
  const Direction<V> crosswise{sin, cos, lengthwise.per_y, lengthwise.per_x};

  const V side_x = b.half_y * sin;
  const V side_y = b.half_y * cos;
  const V end_x = b.half_x * cos;
  const V end_y = b.half_x * sin;
  auto right_side = Measure::along(a, at.x + side_x, at.y - side_y, b.half_x, lengthwise);
  auto left_side = Measure::along(a, at.x - side_x, at.y + side_y, b.half_x, lengthwise);
  auto front = Measure::along(a, Neg(at.x + end_x), at.y + end_y, b.half_y, crosswise);
  auto rear = Measure::along(a, end_x - at.x, at.y - end_y, b.half_y, crosswise);
  return PerEdge<decltype(rear)>{right_side, left_side, front, rear};
}

/// The area that two footprints share, by Green's theorem over b's edges clamped into a. It has no
/// branches and no special case for coincident edges. Its error is a few roundings of the square
/// of the pair's size, so disjoint boxes give nearly 0, of either sign.
template <class V>
SIGHTLINE_FORMULA V shared_area(const Footprint<V>& a, const Footprint<V>& b,
                                const Placement<V>& at, double least_slope) {
  const PerEdge<V> integrals = over_edges<EdgeIntegral>(a, b, at, least_slope);
  // The mirroring of the ends negates their integrals.
  return (integrals.right_side - integrals.left_side) + (integrals.rear - integrals.front);
}

/// The length that two intervals share, given their half lengths and the offset between their
/// centres. If they are apart, it is minus the gap.
template <class V>
SIGHTLINE_FORMULA V shared_length(V half_a, V half_b, V offset) {
  const V shorter = Min(half_a, half_b);
  return Min((half_a + half_b) - Abs(offset), shorter + shorter);
}
