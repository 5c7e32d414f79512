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

/// (x, y) is its midpoint.
template <class V>
struct Edge {
  V x, y;
  V half_length;
  Direction<V> direction;
};

/// The two ends run along (-sin, cos), so they are mirrored in x.
template <class V>
struct Outline {
  Edge<V> right_side, left_side, front, rear;
};

/// Of a footprint that is placed `at`. `least_slope` stands in for a cos or sin of 0.
template <class V>
SIGHTLINE_FORMULA Outline<V> outline_of(const Footprint<V>& box, const Placement<V>& at,
                                        double least_slope) {
  const V cos = Max(at.cos, splat(at.x, least_slope));
  const V sin = Max(at.sin, splat(at.x, least_slope));
  const V per_both = splat(at.x, 1) / (cos * sin);
  const Direction<V> lengthwise{cos, sin, per_both * sin, per_both * cos};
  const Direction<V> crosswise{sin, cos, lengthwise.per_y, lengthwise.per_x};

  const V side_x = box.half_y * sin;
  const V side_y = box.half_y * cos;
  const V end_x = box.half_x * cos;
  const V end_y = box.half_x * sin;
  return {{at.x + side_x, at.y - side_y, box.half_x, lengthwise},
          {at.x - side_x, at.y + side_y, box.half_x, lengthwise},
          {Neg(at.x + end_x), at.y + end_y, box.half_y, crosswise},
          {end_x - at.x, at.y - end_y, box.half_y, crosswise}};
}

/// Where an edge crosses a frame's four sides, as rising distances from the edge's midpoint. The
/// part from `left` to `right` is inside the frame.
template <class V>
struct Crossings {
  V bottom, left, right, top;
};

template <class V>
SIGHTLINE_FORMULA Crossings<V> crossings(V half_x, V half_y, const Edge<V>& edge) {
  const Direction<V>& direction = edge.direction;
  const V start = Neg(edge.half_length);
  const V bottom = Min(Max((Neg(half_y) - edge.y) * direction.per_y, start), edge.half_length);
  const V top = Min(Max((half_y - edge.y) * direction.per_y, start), edge.half_length);
  const V left = Min(Max((Neg(half_x) - edge.x) * direction.per_x, bottom), top);
  const V right = Min(Max((half_x - edge.x) * direction.per_x, bottom), top);
  return {bottom, left, right, top};
}

/// The integral of clamp(x) d clamp(y) along an edge, both clamped to `frame`.
template <class V>
SIGHTLINE_FORMULA V edge_integral(const Footprint<V>& frame, const Edge<V>& edge) {
  const Crossings<V> at = crossings(frame.half_x, frame.half_y, edge);
  const V twice_middle = at.left + at.right;
  const V mean_inside = MulAdd(edge.direction.x * splat(edge.x, 0.5), twice_middle, edge.x);
  const V outside = frame.half_x * ((at.bottom + at.top) - twice_middle);
  return edge.direction.y * MulAdd(at.right - at.left, mean_inside, outside);
}

/// The area that two footprints share, by Green's theorem over b's edges clamped into a. It has no
/// branches and no special case for coincident edges. Its error is a few roundings of the square
/// of the pair's size, so disjoint boxes give nearly 0, of either sign.
template <class V>
SIGHTLINE_FORMULA V shared_area(const Footprint<V>& a, const Footprint<V>& b,
                                const Placement<V>& at, double least_slope) {
  const Outline<V> edges = outline_of(b, at, least_slope);
  // The mirroring of the ends negates their integrals.
  return (edge_integral(a, edges.right_side) - edge_integral(a, edges.left_side)) +
         (edge_integral(a, edges.rear) - edge_integral(a, edges.front));
}

/// The length that two intervals share, given their half lengths and the offset between their
/// centres. If they are apart, it is minus the gap.
template <class V>
SIGHTLINE_FORMULA V shared_length(V half_a, V half_b, V offset) {
  const V shorter = Min(half_a, half_b);
  return Min((half_a + half_b) - Abs(offset), shorter + shorter);
}
