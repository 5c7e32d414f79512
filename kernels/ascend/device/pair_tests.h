// The five metrics in Ascend C: one box, as scalars, against a tile of others. This restates
// kernels/common/overlap-inl.h and the CPU's probes on whole buffers.
//
// Each condition has a value that is positive if it holds, and a margin that covers its rounding.
// `low` is the least value - margin so far and `high` the least value + margin, so a pair surely
// suppresses if low > 0, and surely does not if high < 0.
#pragma once

#include "../../common/margins.h"
#include "basics.h"
#include "tasks.h"

namespace sightline::ascend {

/// Boxes to a tile. Its buffers take about 165 KiB.
constexpr std::uint32_t kTile = 768;

template <class T>
struct Operands {
  T x, y, z, half_x, half_y, half_z, yaw;
  T group, trust, cos, sin, radius;
};

struct RowBox : Operands<float> {
  float limit;
};
using ColumnBoxes = Operands<Floats>;

class PairTests {
 public:
  __aicore__ inline PairTests(TPipe& pipe, const MaskTask& task) : task_(task) {
    Floats* const all[] = {&low_,    &high_,    &dx_,      &dy_,    &px_,  &py_,     &cos_,
                           &sin_,    &per_cos_, &per_sin_, &size_,  &sum_, &edge_x_, &edge_y_,
                           &bottom_, &top_,     &left_,    &right_, &a_,   &b_};
    for (Floats* tensor : all) *tensor = scratch<float>(pipe, kTile);
    bits_ = scratch<std::uint8_t>(pipe, kTile / 8);
  }

  /// The next tile has `count` columns, a multiple of 64.
  __aicore__ inline void set_count(std::uint32_t count) { n_ = static_cast<std::int32_t>(count); }

  /// With no extras, the class is 0 in the forward sector and at the sensor, where the padding
  /// lies, and 1 elsewhere.
  __aicore__ inline void classify_by_sector(const ColumnBoxes& boxes) {
    Abs(a_, boxes.y, n_);
    Muls(a_, a_, kSectorSlope, n_);
    Compare(bits_, boxes.x, a_, CMPMODE::LE, n_);
    Duplicate(b_, 1.0F, n_);
    Select(boxes.group, bits_, b_, 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, n_);
    Abs(b_, boxes.x, n_);
    Add(a_, a_, b_, n_);
    CompareScalar(bits_, a_, 0.0F, CMPMODE::GT, n_);
    Select(boxes.group, bits_, boxes.group, 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, n_);
  }
  __aicore__ static inline float class_by_sector(float x, float y) {
    return x <= (y < 0 ? -y : y) * kSectorSlope ? 1.0F : 0.0F;
  }

  /// Each pair's mask value, as a float. It is valid until the next call.
  __aicore__ inline Floats judge(const RowBox& row, const ColumnBoxes& columns) {
    if (row.group == 0) {
      Duplicate(sum_, 1.0F, n_);
      return sum_;
    }
    Adds(dx_, columns.x, -row.x, n_);
    Adds(dy_, columns.y, -row.y, n_);
    Mul(a_, dx_, dx_, n_);
    Mul(b_, dy_, dy_, n_);
    Add(sum_, a_, b_, n_);
    if (task_.test == PairTest::kCircle) {
      start_with_distance(row.limit);
    } else if (task_.test == PairTest::kOnSight) {
      start_with_distance(task_.max_distance_squared);
      require_one_ray(row, columns);
    } else {
      require_overlap(row, columns);
    }
    if (task_.has_extras != 0) doubt_untrusted(row, columns);
    Adds(a_, columns.group, -row.group, n_);
    Abs(a_, a_, n_);
    from(a_, 0.5F, a_);
    require_exactly(a_);
    return codes();
  }

  /// Free between calls of judge().
  __aicore__ inline const Floats& spare() const { return a_; }

 private:
  static constexpr float kSectorSlope = 1.73205F / 3;

  /// out = scalar - in.
  __aicore__ inline void from(const Floats& out, float scalar, const Floats& in) const {
    Muls(out, in, -1.0F, n_);
    Adds(out, out, scalar, n_);
  }

  /// out = p · u + q · v. It uses b_, and `out` may be u or v.
  __aicore__ inline void mix(const Floats& out, float p, const Floats& u, float q,
                             const Floats& v) const {
    Muls(b_, v, q, n_);
    Muls(out, u, p, n_);
    Add(out, out, b_, n_);
  }

  __aicore__ inline void require_exactly(const Floats& value) const {
    Min(low_, low_, value, n_);
    Min(high_, high_, value, n_);
  }

  /// The margin is terms · error + kLeastMargin. It uses up `terms`, and uses b_.
  __aicore__ inline void require(const Floats& value, const Floats& terms, float error) const {
    if (task_.has_extras == 0) return require_exactly(value);
    Muls(terms, terms, error, n_);
    Adds(terms, terms, kLeastMargin, n_);
    Sub(b_, value, terms, n_);
    Min(low_, low_, b_, n_);
    Add(b_, value, terms, n_);
    Min(high_, high_, b_, n_);
  }

  /// sum_ is the squared distance.
  __aicore__ inline void start_with_distance(float limit) const {
    const float margin = task_.has_extras != 0 ? limit * kShortError + kLeastMargin : 0.0F;
    Muls(a_, sum_, -1.0F, n_);
    Adds(low_, a_, limit - margin, n_);
    Adds(high_, a_, limit + margin, n_);
  }

  /// With p the row's centre as the sensor sees it and d the step to a column, the cross and dot
  /// products are p × d and p · (p + d).
  __aicore__ inline void require_one_ray(const RowBox& row, const ColumnBoxes& columns) const {
    const float range = row.cos * row.cos + row.sin * row.sin;
    const Floats& outward = px_;
    mix(outward, row.cos, dx_, row.sin, dy_);
    Adds(a_, outward, range, n_);
    Adds(top_, sum_, range, n_);
    require(a_, top_, kShortError);

    const Floats& allowed = left_;
    Add(allowed, outward, outward, n_);
    Add(allowed, allowed, sum_, n_);
    Maxs(allowed, allowed, 0.0F, n_);
    Adds(allowed, allowed, range + 1e-4F, n_);
    Muls(allowed, allowed, row.limit, n_);
    mix(a_, row.cos, dy_, -row.sin, dx_);
    Mul(a_, a_, a_, n_);
    Sub(a_, allowed, a_, n_);
    Muls(top_, sum_, range, n_);
    Add(top_, top_, allowed, n_);
    require(a_, top_, kShortError);

    Adds(a_, columns.yaw, -row.yaw, n_);
    Abs(top_, a_, n_);
    if (task_.turns_per_radian != 0) {
      Muls(b_, a_, task_.turns_per_radian, n_);
      Cast(left_, b_, RoundMode::CAST_RINT, n_);
      Muls(left_, left_, 6.2831853F, n_);
      Sub(a_, a_, left_, n_);
    }
    Abs(a_, a_, n_);
    from(a_, task_.max_turn, a_);
    Adds(top_, top_, task_.max_turn, n_);
    require(a_, top_, kShortError);
  }

  __aicore__ inline void require_overlap(const RowBox& row, const ColumnBoxes& columns) const {
    // The area's margin holds only for boxes whose circles meet.
    const Floats& squared_size = left_;
    Adds(size_, columns.radius, row.radius, n_);
    Mul(squared_size, size_, size_, n_);
    Muls(a_, squared_size, 1 + 2 * kReachSlack, n_);
    Sub(low_, a_, sum_, n_);
    Adds(high_, low_, 0.0F, n_);

    const bool turned = task_.test != PairTest::kIouAligned;
    if (turned) {
      place(row, columns);
      // Near threshold 0, no area can tell disjoint boxes from touching ones.
      if (row.limit < 0.005F) rule_out_separated(row, columns);
      shared_area(row, columns);
    } else {
      Muls(top_, size_, kReachSlack, n_);
      shared_length(sum_, row.half_x, columns.half_x, dx_, top_);
      shared_length(a_, row.half_y, columns.half_y, dy_, top_);
      Mul(sum_, sum_, a_, n_);
    }

    const Floats& sizes = right_;
    Mul(squared_size, size_, size_, n_);
    Mul(sizes, columns.half_x, columns.half_y, n_);
    float own_size = row.half_x * row.half_y;
    float share = 4 * row.limit;
    if (task_.test == PairTest::kIou3d) {
      Adds(bottom_, columns.half_z, row.half_z, n_);
      Add(bottom_, bottom_, bottom_, n_);
      Mul(squared_size, squared_size, bottom_, n_);
      Muls(top_, bottom_, kReachSlack, n_);
      Adds(top_, top_, kLeastMargin, n_);
      Adds(a_, columns.z, -row.z, n_);
      shared_length(a_, row.half_z, columns.half_z, a_, top_);
      Mul(sum_, sum_, a_, n_);
      Mul(sizes, sizes, columns.half_z, n_);
      own_size *= row.half_z;
      share *= 2;
    }
    Adds(sizes, sizes, own_size, n_);
    Muls(sizes, sizes, share, n_);
    Sub(a_, sum_, sizes, n_);
    require(a_, squared_size, kAreaError);
  }

  /// Also rules out the pairs whose gap exceeds `slack`. It uses b_.
  __aicore__ inline void shared_length(const Floats& out, float half_a, const Floats& half_b,
                                       const Floats& offset, const Floats& slack) const {
    Abs(out, offset, n_);
    Adds(b_, half_b, half_a, n_);
    Sub(out, b_, out, n_);
    Add(b_, out, slack, n_);
    Min(high_, high_, b_, n_);
    Mins(b_, half_b, half_a, n_);
    Add(b_, b_, b_, n_);
    Min(out, out, b_, n_);
    Maxs(out, out, 0.0F, n_);
  }

  /// The columns in the row's frame, mirrored so that cos_ and sin_ are positive.
  __aicore__ inline void place(const RowBox& row, const ColumnBoxes& columns) const {
    mix(px_, row.cos, dx_, row.sin, dy_);
    mix(py_, row.cos, dy_, -row.sin, dx_);
    mix(cos_, row.cos, columns.cos, row.sin, columns.sin);
    mix(sin_, row.cos, columns.sin, -row.sin, columns.cos);
    Mul(a_, cos_, sin_, n_);
    CompareScalar(bits_, a_, 0.0F, CMPMODE::LT, n_);
    Muls(a_, py_, -1.0F, n_);
    Select(py_, bits_, a_, py_, SELMODE::VSEL_TENSOR_TENSOR_MODE, n_);
    Abs(cos_, cos_, n_);
    Maxs(cos_, cos_, kLeastSlope, n_);
    Abs(sin_, sin_, n_);
    Maxs(sin_, sin_, kLeastSlope, n_);
  }

  /// Rules out the pairs whose `offset` along an axis exceeds `reach`. It uses up `reach`.
  __aicore__ inline void rule_out_beyond(const Floats& offset, const Floats& reach) const {
    Abs(b_, offset, n_);
    Sub(reach, reach, b_, n_);
    Add(reach, reach, top_, n_);
    Min(high_, high_, reach, n_);
  }

  /// out = u · v + sign · w · z. It uses b_.
  __aicore__ inline void products(const Floats& out, const Floats& u, const Floats& v, bool plus,
                                  const Floats& w, const Floats& z) const {
    Mul(out, u, v, n_);
    Mul(b_, w, z, n_);
    plus ? Add(out, out, b_, n_) : Sub(out, out, b_, n_);
  }

  __aicore__ inline void rule_out_separated(const RowBox& row, const ColumnBoxes& columns) const {
    Muls(top_, size_, kReachSlack, n_);
    products(a_, cos_, columns.half_x, true, sin_, columns.half_y);
    Adds(a_, a_, row.half_x, n_);
    rule_out_beyond(px_, a_);
    products(a_, sin_, columns.half_x, true, cos_, columns.half_y);
    Adds(a_, a_, row.half_y, n_);
    rule_out_beyond(py_, a_);
    products(left_, px_, cos_, true, py_, sin_);
    mix(a_, row.half_x, cos_, row.half_y, sin_);
    Add(a_, a_, columns.half_x, n_);
    rule_out_beyond(left_, a_);
    products(left_, py_, cos_, false, px_, sin_);
    mix(a_, row.half_x, sin_, row.half_y, cos_);
    Add(a_, a_, columns.half_y, n_);
    rule_out_beyond(left_, a_);
  }

  /// Where along an edge `from` reaches -side, between `least` and `most`.
  __aicore__ inline void crossing(const Floats& out, const Floats& start, float side,
                                  const Floats& negative_per, const Floats& least,
                                  const Floats& most) const {
    Adds(out, start, side, n_);
    Mul(out, out, negative_per, n_);
    Max(out, out, least, n_);
    Min(out, out, most, n_);
  }

  /// Adds to sum_, or takes from it, the integral along the edge with midpoint edge_x_, edge_y_.
  __aicore__ inline void add_edge(const RowBox& row, const Floats& half_length, bool lengthwise,
                                  bool plus) const {
    const Floats& per_x = lengthwise ? per_cos_ : per_sin_;
    const Floats& per_y = lengthwise ? per_sin_ : per_cos_;
    Muls(a_, half_length, -1.0F, n_);
    crossing(bottom_, edge_y_, row.half_y, per_y, a_, half_length);
    crossing(top_, edge_y_, -row.half_y, per_y, a_, half_length);
    crossing(left_, edge_x_, row.half_x, per_x, bottom_, top_);
    crossing(right_, edge_x_, -row.half_x, per_x, bottom_, top_);
    Add(a_, left_, right_, n_);
    Add(top_, top_, bottom_, n_);
    Sub(top_, top_, a_, n_);
    Muls(top_, top_, row.half_x, n_);
    Mul(a_, a_, lengthwise ? cos_ : sin_, n_);
    Muls(a_, a_, 0.5F, n_);
    Add(a_, a_, edge_x_, n_);
    Sub(right_, right_, left_, n_);
    Mul(a_, a_, right_, n_);
    Add(a_, a_, top_, n_);
    Mul(a_, a_, lengthwise ? sin_ : cos_, n_);
    plus ? Add(sum_, sum_, a_, n_) : Sub(sum_, sum_, a_, n_);
  }

  /// Into sum_. It uses up dx_ and dy_.
  __aicore__ inline void shared_area(const RowBox& row, const ColumnBoxes& columns) const {
    Duplicate(a_, -1.0F, n_);
    Div(per_cos_, a_, cos_, n_);
    Div(per_sin_, a_, sin_, n_);
    Duplicate(sum_, 0.0F, n_);

    Mul(dx_, columns.half_y, sin_, n_);
    Mul(dy_, columns.half_y, cos_, n_);
    Add(edge_x_, px_, dx_, n_);
    Sub(edge_y_, py_, dy_, n_);
    add_edge(row, columns.half_x, true, true);
    Sub(edge_x_, px_, dx_, n_);
    Add(edge_y_, py_, dy_, n_);
    add_edge(row, columns.half_x, true, false);

    // The two ends are mirrored in x, which negates their integrals.
    Mul(dx_, columns.half_x, cos_, n_);
    Mul(dy_, columns.half_x, sin_, n_);
    Sub(edge_x_, dx_, px_, n_);
    Sub(edge_y_, py_, dy_, n_);
    add_edge(row, columns.half_y, false, true);
    Add(edge_x_, px_, dx_, n_);
    Muls(edge_x_, edge_x_, -1.0F, n_);
    Add(edge_y_, py_, dy_, n_);
    add_edge(row, columns.half_y, false, false);
  }

  /// Brings low below 0 and high above it.
  __aicore__ inline void doubt_untrusted(const RowBox& row, const ColumnBoxes& columns) const {
    Mins(a_, columns.trust, row.trust, n_);
    Min(low_, low_, a_, n_);
    Muls(a_, a_, -1.0F, n_);
    Max(high_, high_, a_, n_);
  }

  /// A NaN, which only raw boxes can bring, fails both comparisons and so gives 1.
  __aicore__ inline Floats codes() const {
    Duplicate(sum_, task_.has_extras != 0 ? static_cast<float>(kUnsure) : 1.0F, n_);
    CompareScalar(bits_, high_, 0.0F, CMPMODE::GE, n_);
    Select(sum_, bits_, sum_, 1.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, n_);
    Duplicate(a_, 0.0F, n_);
    CompareScalar(bits_, low_, 0.0F, CMPMODE::GT, n_);
    Select(sum_, bits_, a_, sum_, SELMODE::VSEL_TENSOR_TENSOR_MODE, n_);
    return sum_;
  }

  const MaskTask& task_;
  std::int32_t n_ = 0;
  Floats low_, high_;
  Floats dx_, dy_;
  Floats px_, py_, cos_, sin_;
  /// -1 / cos_ and -1 / sin_.
  Floats per_cos_, per_sin_;
  Floats size_, sum_;
  Floats edge_x_, edge_y_, bottom_, top_, left_, right_;
  Floats a_, b_;
  LocalTensor<std::uint8_t> bits_;
};

}  // namespace sightline::ascend
