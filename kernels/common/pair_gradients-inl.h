// The overlap, the convex hull and the diameter of two footprints: how each changes with one of
// the two, `box`, which is placed `at` in the other, `frame`. V is as in exact_iou-inl.h.
//
// This file has no include guard. Include it after exact_iou-inl.h.

/// Lengths that differ by no more than this share of their size count as equal.
inline constexpr double kTie = 0x1p-40;

/// 1 if a is the greater, 0 if b is, and 1/2 for a tie. So a kink gets the mean of its two slopes.
template <class V>
SIGHTLINE_FORMULA V leads(V a, V b) {
  const V margin = kTie * (Abs(a) + Abs(b));
  return IfThenElse(b + margin < a, 1, IfThenElse(a + margin < b, 0, 0.5));
}

/// Derivatives by the centre and the heading of a placement, and by the box's half extents.
template <class V>
struct PlacedGradient {
  V x = 0, y = 0;
  V half_x = 0, half_y = 0;
  V yaw = 0;

  SIGHTLINE_FORMULA void add(V factor, const PlacedGradient& other) {
    x = x + factor * other.x;
    y = y + factor * other.y;
    half_x = half_x + factor * other.half_x;
    half_y = half_y + factor * other.half_y;
    yaw = yaw + factor * other.yaw;
  }
};

/// The part of an edge that is inside a frame, and its first moment about the edge's midpoint.
template <class V>
struct InnerPart {
  V length, moment;

  /// It is the mean for a frame a little larger and one a little smaller, so an edge that lies on
  /// one of the frame's counts half.
  static SIGHTLINE_FORMULA InnerPart along(const Footprint<V>& frame, V x, V y, V half_length,
                                           const Direction<V>& direction) {
    const Crossings<V> most = crossings((1 + kTie) * frame.half_x, (1 + kTie) * frame.half_y, x, y,
                                        half_length, direction);
    const Crossings<V> least = crossings((1 - kTie) * frame.half_x, (1 - kTie) * frame.half_y, x, y,
                                         half_length, direction);
    const V longer = most.right - most.left;
    const V shorter = least.right - least.left;
    return {0.5 * (longer + shorter),
            0.25 * (longer * (most.right + most.left) + shorter * (least.right + least.left))};
  }
};

/// The shared area changes by what the box's edges sweep inside the frame.
template <class V>
SIGHTLINE_FORMULA PlacedGradient<V> shared_area_gradient(const Footprint<V>& frame,
                                                         const Footprint<V>& box,
                                                         const Placement<V>& at) {
  const auto [right, left, front, rear] = over_edges<InnerPart<V>>(frame, box, at, kTinySlope);
  const V along = front.length - rear.length;
  const V across = left.length - right.length;
  return {along * at.cos - across * at.sin, along * at.sin + across * at.cos,
          front.length + rear.length, left.length + right.length,
          (left.moment - right.moment) + (rear.moment - front.moment)};
}

template <class V>
struct Planar {
  V x, y;
};

template <class V>
SIGHTLINE_FORMULA V dot(const Planar<V>& a, const Planar<V>& b) {
  return a.x * b.x + a.y * b.y;
}

template <class V>
SIGHTLINE_FORMULA V cross(const Planar<V>& a, const Planar<V>& b) {
  return a.x * b.y - a.y * b.x;
}

/// A value for each corner or side, counter-clockwise from the front left corner or the front.
template <class T>
struct Around {
  T values[4];

  /// The index is from -4 up, and goes round.
  SIGHTLINE_FORMULA T& operator[](int index) { return values[(index + 4) % 4]; }
  SIGHTLINE_FORMULA const T& operator[](int index) const { return values[(index + 4) % 4]; }
};

/// In its own frame.
template <class V>
SIGHTLINE_FORMULA Around<Planar<V>> corners_of(const Footprint<V>& box) {
  const V x = box.half_x;
  const V y = box.half_y;
  return {{{x, y}, {Neg(x), y}, {Neg(x), Neg(y)}, {x, Neg(y)}}};
}

template <class V>
SIGHTLINE_FORMULA Around<Planar<V>> corners_of(const Footprint<V>& box, const Placement<V>& at) {
  Around<Planar<V>> corners = corners_of(box);
  for (Planar<V>& corner : corners.values) {
    corner = {at.x + (corner.x * at.cos - corner.y * at.sin),
              at.y + (corner.x * at.sin + corner.y * at.cos)};
  }
  return corners;
}

/// From the derivatives by the position of one corner.
template <class V>
SIGHTLINE_FORMULA PlacedGradient<V> through_corner(const Footprint<V>& box, const Placement<V>& at,
                                                   int corner, const Planar<V>& slope) {
  const Planar<V> heading{at.cos, at.sin};
  const Planar<V> local{dot(heading, slope), cross(heading, slope)};
  return {slope.x, slope.y, corner == 0 || corner == 3 ? local.x : Neg(local.x),
          corner < 2 ? local.y : Neg(local.y), cross(corners_of(box)[corner], local)};
}

/// The convex hull of two footprints, with no list of its vertices. The outward normals of the two
/// take turns around the circle. A side is on the hull if its own footprint reaches farther along
/// its normal than the other does. Where the lead changes hands between two normals, a bridge joins
/// the corners that reach farthest there.
template <class V>
class Hull {
 public:
  SIGHTLINE_FORMULA Hull(const Footprint<V>& frame, const Footprint<V>& box, const Placement<V>& at)
      : frame_(corners_of(frame)), box_(corners_of(box, at)) {
    Planar<V> of_frame{1, 0};
    Planar<V> of_box{at.cos, at.sin};
    for (int side = 0; side < 4; ++side) {
      at_frame_side_[side] = leads(dot(of_frame, frame_[side]), dot(of_frame, box_[side - 1]));
      at_box_side_[side] = leads(dot(of_box, frame_[side]), dot(of_box, box_[side]));
      of_frame = {Neg(of_frame.y), of_frame.x};
      of_box = {Neg(of_box.y), of_box.x};
    }
  }

  /// The shoelace formula over the sides and bridges.
  SIGHTLINE_FORMULA V area() const {
    V twice = 0;
    for (int side = 0; side < 4; ++side) {
      twice = twice + at_frame_side_[side] * cross(frame_[side - 1], frame_[side]) +
              bridge_before(side) * cross(frame_[side], box_[side - 1]) +
              box_side(side) * cross(box_[side - 1], box_[side]) +
              bridge_after(side) * cross(frame_[side], box_[side]);
    }
    return 0.5 * twice;
  }

  /// The area's derivatives by the position of one of the box's corners.
  SIGHTLINE_FORMULA Planar<V> slope_at(int corner) const {
    const int next = corner + 1;
    // From the vertex after the corner to the one before it, or 0 if the corner is not on the hull.
    const V x = (box_side(corner) * box_[corner - 1].x - box_side(next) * box_[next].x) +
                (bridge_after(corner) * frame_[corner].x + bridge_before(next) * frame_[next].x);
    const V y = (box_side(corner) * box_[corner - 1].y - box_side(next) * box_[next].y) +
                (bridge_after(corner) * frame_[corner].y + bridge_before(next) * frame_[next].y);
    return {-0.5 * y, 0.5 * x};
  }

 private:
  /// 1 if that side of the box is on the hull.
  SIGHTLINE_FORMULA V box_side(int side) const { return 1 - at_box_side_[side]; }
  // On either side of the box's normal: 1 for a bridge to the box, and -1 for one from it.
  SIGHTLINE_FORMULA V bridge_before(int side) const {
    return at_frame_side_[side] - at_box_side_[side];
  }
  SIGHTLINE_FORMULA V bridge_after(int side) const {
    return at_box_side_[side] - at_frame_side_[side + 1];
  }

  Around<Planar<V>> frame_, box_;
  /// Whether the frame leads along each normal.
  Around<V> at_frame_side_{{0, 0, 0, 0}};
  Around<V> at_box_side_{{0, 0, 0, 0}};
};

template <class V>
SIGHTLINE_FORMULA PlacedGradient<V> hull_area_gradient(const Footprint<V>& frame,
                                                       const Footprint<V>& box,
                                                       const Placement<V>& at) {
  const Hull<V> hull(frame, box, at);
  PlacedGradient<V> sum{};
  for (int corner = 0; corner < 4; ++corner) {
    sum.add(1, through_corner(box, at, corner, hull.slope_at(corner)));
  }
  return sum;
}

template <class V>
SIGHTLINE_FORMULA V squared_diagonal(const Footprint<V>& box) {
  return 4 * (box.half_x * box.half_x + box.half_y * box.half_y);
}

/// From a point to the farthest corner of the frame.
template <class V>
SIGHTLINE_FORMULA V squared_reach(const Footprint<V>& frame, const Planar<V>& point) {
  const Planar<V> reach{Abs(point.x) + frame.half_x, Abs(point.y) + frame.half_y};
  return dot(reach, reach);
}

/// Of the longest distance between two of the eight corners.
template <class V>
SIGHTLINE_FORMULA V squared_diameter(const Footprint<V>& frame, const Footprint<V>& box,
                                     const Placement<V>& at) {
  const Around<Planar<V>> corners = corners_of(box, at);
  V longest = Max(squared_diagonal(frame), squared_diagonal(box));
  for (const Planar<V>& corner : corners.values) {
    longest = Max(longest, squared_reach(frame, corner));
  }
  return longest;
}

/// The mean over the distances that tie for the longest.
template <class V>
SIGHTLINE_FORMULA PlacedGradient<V> squared_diameter_gradient(const Footprint<V>& frame,
                                                              const Footprint<V>& box,
                                                              const Placement<V>& at) {
  const V longest = (1 - kTie) * squared_diameter(frame, box, at);
  const V own_diagonal = IfThenElse(squared_diagonal(box) >= longest, 1, 0);
  V ties = own_diagonal + IfThenElse(squared_diagonal(frame) >= longest, 1, 0);
  PlacedGradient<V> sum{};
  sum.add(own_diagonal, {0, 0, 8 * box.half_x, 8 * box.half_y, 0});
  const Around<Planar<V>> corners = corners_of(box, at);
  for (int corner = 0; corner < 4; ++corner) {
    const Planar<V>& point = corners[corner];
    const V is_longest = IfThenElse(squared_reach(frame, point) >= longest, 1, 0);
    const V sign_x = 2 * leads(frame.half_x + point.x, frame.half_x - point.x) - 1;
    const V sign_y = 2 * leads(frame.half_y + point.y, frame.half_y - point.y) - 1;
    const Planar<V> reach{point.x + sign_x * frame.half_x, point.y + sign_y * frame.half_y};
    sum.add(2 * is_longest, through_corner(box, at, corner, reach));
    ties = ties + is_longest;
  }
  PlacedGradient<V> mean{};
  mean.add(1 / ties, sum);
  return mean;
}
