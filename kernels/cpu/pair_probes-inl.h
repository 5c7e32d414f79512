// The five metrics in float32, one box against a vector of others.
//
// A probe is made for one box. near() cheaply rules out most others. judge() then says of each
// lane whether the pair surely suppresses or surely does not, by a margin that covers all float32
// rounding; what is neither goes to exact::suppresses. NaN fails both tests, so overflow is safe.
#if defined(SIGHTLINE_PAIR_PROBES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIGHTLINE_PAIR_PROBES_INL_H
#undef SIGHTLINE_PAIR_PROBES_INL_H
#else
#define SIGHTLINE_PAIR_PROBES_INL_H
#endif

#include <hwy/highway.h>

#include <cmath>
#include <limits>

#include "kernels/cpu/grid_cells-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sightline::cpu::HWY_NAMESPACE {

HWY_INLINE Floats splat(Floats /*like*/, double value) { return floats(static_cast<float>(value)); }

#define SIGHTLINE_FORMULA HWY_INLINE
#include "kernels/common/overlap-inl.h"
#undef SIGHTLINE_FORMULA

/// Lane bits.
struct Verdict {
  bool leaves_any(std::uint32_t lanes) const { return (lanes & ~(yes | no)) != 0; }

  std::uint32_t yes, no;
};

/// How far from a box's centre its partners' centres can be.
struct Reach {
  float x, y;
};

template <class Block>
HWY_INLINE Floats squared_distance(const Block& block, std::uint32_t lane, float x, float y) {
  const Floats dx = load(block.x + lane) - floats(x);
  const Floats dy = load(block.y + lane) - floats(y);
  return MulAdd(dx, dx, dy * dy);
}

template <Metric TheMetric>
class IouProbe {
 public:
  using Block = BoxBlock;

  /// What a threshold implies.
  struct Limits {
    Limits(const PairRule& /*rule*/, double iou)
        : threshold(iou),
          can_suppress(sightline::can_suppress(TheMetric, iou)),
          is_high(sightline::is_high(iou)),
          share(overlap_share(iou)),
          fraction(is_high ? centre_fraction(iou) : 1) {}

    double threshold;
    bool can_suppress;
    bool is_high;
    float share;
    float fraction;
  };

  HWY_INLINE IouProbe(const Block& block, std::uint32_t lane, const Limits& limits)
      : limits_(limits), own_(block), lane_(lane), radius_(block.radius[lane]) {
    const float half_x = block.half_x[lane];
    const float half_y = block.half_y[lane];
    const float cos = std::fabs(block.cos[lane]);
    const float sin = std::fabs(block.sin[lane]);
    const float slack = kReachSlack * radius_;
    span_ = {(cos * half_x + sin * half_y) * limits.fraction + slack,
             (sin * half_x + cos * half_y) * limits.fraction + slack};
    quarter_area_ = half_x * half_y;
  }

  HWY_INLINE bool ignores(const Tier& tier) const {
    // The share is below the threshold. An infinite radius marks an area that may have overflowed.
    return is_too_small(tier.max_radius, 4 * quarter_area_, limits_.share) &&
           std::isfinite(radius_);
  }

  HWY_INLINE Reach reach(const Tier& tier) const {
    const float partner = limits_.is_high ? 0 : tier.max_radius * (1 + kReachSlack);
    return {span_.x + partner, span_.y + partner};
  }

  HWY_INLINE Flags near(const Block& block, std::uint32_t lane) const {
    return limits_.is_high ? could_mostly_coincide(block, lane) : circles_meet(block, lane);
  }

  HWY_INLINE Verdict judge(const Block& block, std::uint32_t lane, std::uint32_t asked) const {
    const Footprint<Floats> a{own(own_.x),      own(own_.y),   own(own_.half_x),
                              own(own_.half_y), own(own_.cos), own(own_.sin)};
    const Footprint<Floats> b{load(block.x + lane),      load(block.y + lane),
                              load(block.half_x + lane), load(block.half_y + lane),
                              load(block.cos + lane),    load(block.sin + lane)};
    const Placement<Floats> at = place(a, b);
    const Floats size = floats(radius_) + load(block.radius + lane);
    const Goal goal = goal_of(block, lane, size);
    const auto verdict_from = [&](Floats least_area, Floats most_area) HWY_ATTR {
      // The margin holds only for boxes whose circles meet.
      const Flags yes = And(goal.excess(least_area) > goal.margin, circles_meet(block, lane));
      return Verdict{lane_bits(yes), lane_bits(goal.excess(most_area) < Neg(goal.margin))};
    };

    Verdict verdict{0, 0};
    if (TheMetric == Metric::kIouAligned) {
      const Floats area = upright_overlap(a, at, b.half_x, b.half_y);
      verdict = verdict_from(area, area);
    } else {
      if (!limits_.is_high) {
        // Upright rectangles inside and around the other box settle most pairs at these thresholds.
        verdict = verdict_from(upright_overlap(a, at, NegMulAdd(at.sin, b.half_y, b.half_x),
                                               NegMulAdd(at.sin, b.half_x, b.half_y)),
                               upright_overlap(a, at, MulAdd(at.sin, b.half_y, at.cos * b.half_x),
                                               MulAdd(at.sin, b.half_x, at.cos * b.half_y)));
      }
      if (verdict.leaves_any(asked)) {
        const Floats area = shared_area(a, b, at, kLeastSlope);
        verdict = verdict_from(area, area);
      }
    }
    if (HWY_UNLIKELY(verdict.leaves_any(asked))) {
      // Near threshold 0, no area can tell disjoint boxes from touching ones.
      const Flags apart = separation(a, b, at) > size * floats(kReachSlack);
      verdict.no |= lane_bits(Or(apart, goal.apart_in_height));
    }
    return verdict;
  }

 private:
  /// A pair suppresses if its shared footprint has a positive excess.
  struct Goal {
    HWY_INLINE Floats excess(Floats area) const {
      return TheMetric == Metric::kIou3d ? MulSub(area, height, needed) : area - needed;
    }

    Floats height, needed, margin;
    Flags apart_in_height;
  };

  HWY_INLINE Floats own(const float* field) const { return floats(field[lane_]); }

  HWY_INLINE Goal goal_of(const Block& block, std::uint32_t lane, Floats size) const {
    const Floats quarter_area = load(block.half_x + lane) * load(block.half_y + lane);
    const Floats margin = size * size * floats(kAreaError);
    if (TheMetric != Metric::kIou3d) {
      return {floats(1), (floats(quarter_area_) + quarter_area) * floats(4 * limits_.share), margin,
              hn::FirstN(FloatTag(), 0)};
    }
    const Floats half_a = own(own_.half_z);
    const Floats half_b = load(block.half_z + lane);
    const Floats height = shared_length(half_a, half_b, load(block.z + lane) - own(own_.z));
    const Floats heights = (half_a + half_b) * floats(2);
    return {
        Max(height, floats(0)),
        MulAdd(floats(quarter_area_), half_a, quarter_area * half_b) * floats(8 * limits_.share),
        MulAdd(margin, heights, floats(kLeastMargin)),
        height < MulAdd(heights, floats(-kReachSlack), floats(-kLeastMargin))};
  }

  /// What `a` shares with a rectangle centred `at` that has its sides along a's.
  static HWY_INLINE Floats upright_overlap(const Footprint<Floats>& a, const Placement<Floats>& at,
                                           Floats half_x, Floats half_y) {
    return Max(shared_length(a.half_x, half_x, at.x), floats(0)) *
           Max(shared_length(a.half_y, half_y, at.y), floats(0));
  }

  HWY_INLINE Flags circles_meet(const Block& block, std::uint32_t lane) const {
    const Floats size = MulAdd(load(block.radius + lane), floats(1 + kReachSlack),
                               floats(radius_ * (1 + kReachSlack)));
    return squared_distance(block, lane, own_.x[lane_], own_.y[lane_]) <= size * size;
  }

  /// The other box covers the overlap and its mirror image about the other's centre, so twice the
  /// overlap is at most the other's area plus what this box shares with its own mirror image. That
  /// bound needs no heading, and is tight for boxes that are alike. It holds for volumes too, as
  /// their IoU is at most that of their footprints.
  HWY_INLINE Flags could_mostly_coincide(const Block& block, std::uint32_t lane) const {
    const Floats dx = load(block.x + lane) - own(own_.x);
    const Floats dy = load(block.y + lane) - own(own_.y);
    const Floats along = Abs(MulAdd(dx, own(own_.cos), dy * own(own_.sin)));
    const Floats across = Abs(NegMulAdd(dx, own(own_.sin), dy * own(own_.cos)));
    const Floats mirrored = Max(own(own_.half_x) - along, floats(0)) * (own(own_.half_y) - across);
    // A partner is less than 1 / threshold times as large as this box.
    const Floats partner = Min(load(block.half_x + lane) * load(block.half_y + lane),
                               floats(quarter_area_ * (1 + limits_.fraction)));
    const float needed = 2 * limits_.share * quarter_area_ - kAreaError * radius_ * radius_;
    return Not(MulAdd(partner, floats(1 - 2 * limits_.share), mirrored) < floats(needed));
  }

  const Limits& limits_;
  const Block& own_;
  std::uint32_t lane_;
  float radius_;
  float quarter_area_;
  Reach span_;
};

/// "Closer than `distance`", on squares.
struct DistanceTest {
  explicit DistanceTest(double distance)
      : surely_below(static_cast<float>(std::min(distance * distance, 1e37)) * (1 - kShortError) -
                     kLeastMargin),
        surely_above(static_cast<float>(distance * distance) * (1 + kShortError) + kLeastMargin) {}

  float surely_below, surely_above;
};

class CircleProbe {
 public:
  using Block = CentreBlock;

  struct Limits {
    Limits(const PairRule& rule, double metres)
        : threshold(metres),
          can_suppress(sightline::can_suppress(rule.metric, metres)),
          reach(centre_reach(rule, metres)),
          distance(rule.metric == Metric::kCircle ? metres : rule.sight.max_distance) {}

    double threshold;
    bool can_suppress;
    float reach;
    DistanceTest distance;
  };

  HWY_INLINE CircleProbe(const Block& block, std::uint32_t lane, const Limits& limits)
      : limits_(limits), x_(block.x[lane]), y_(block.y[lane]) {}

  static bool ignores(const Tier& /*tier*/) { return false; }
  HWY_INLINE Reach reach(const Tier& /*tier*/) const { return {limits_.reach, limits_.reach}; }

  HWY_INLINE Flags near(const Block& block, std::uint32_t lane) const {
    return squared_distance(block, lane, x_, y_) <= floats(limits_.distance.surely_above);
  }

  HWY_INLINE Verdict judge(const Block& block, std::uint32_t lane, std::uint32_t /*asked*/) const {
    const Floats squared = squared_distance(block, lane, x_, y_);
    return {lane_bits(squared < floats(limits_.distance.surely_below)),
            lane_bits(squared > floats(limits_.distance.surely_above))};
  }

 private:
  const Limits& limits_;
  float x_, y_;
};

/// With p this box's place as the sensor sees it and d the step to the other box, the rule's cross
/// and dot products are p × d and p · (p + d). In that form nothing large cancels.
class SightProbe {
 public:
  using Block = CentreBlock;

  struct Limits : CircleProbe::Limits {
    Limits(const PairRule& rule, double metres)
        : CircleProbe::Limits(rule, metres),
          sensor_x(rule.sight.sensor_x),
          sensor_y(rule.sight.sensor_y),
          squared(static_cast<float>(metres * metres)),
          max_turn(static_cast<float>(rule.sight.max_heading_difference)),
          turns_per_radian(sightline::turns_per_radian(rule.sight)) {}

    double sensor_x, sensor_y;
    float squared;
    float max_turn;
    float turns_per_radian;
  };

  HWY_INLINE SightProbe(const Block& block, std::uint32_t lane, const Limits& limits)
      : limits_(limits),
        circle_(block, lane, limits),
        x_(block.x[lane]),
        y_(block.y[lane]),
        yaw_(block.yaw[lane]),
        ray_x_(static_cast<float>(x_ - limits.sensor_x)),
        ray_y_(static_cast<float>(y_ - limits.sensor_y)),
        range_squared_(ray_x_ * ray_x_ + ray_y_ * ray_y_),
        least_margin_(ray_fits_float(range_squared_, limits.squared)
                          ? kLeastMargin
                          : std::numeric_limits<float>::infinity()) {}

  static bool ignores(const Tier& /*tier*/) { return false; }
  HWY_INLINE Reach reach(const Tier& tier) const { return circle_.reach(tier); }

  HWY_INLINE Flags near(const Block& block, std::uint32_t lane) const {
    const Slack heading = heading_slack(block, lane);
    return AndNot(heading.value < Neg(heading.margin), circle_.near(block, lane));
  }

  HWY_INLINE Verdict judge(const Block& block, std::uint32_t lane, std::uint32_t asked) const {
    const Floats dx = load(block.x + lane) - floats(x_);
    const Floats dy = load(block.y + lane) - floats(y_);
    const Floats step = MulAdd(dx, dx, dy * dy);
    const Floats range = floats(range_squared_);
    const Floats outward = MulAdd(floats(ray_x_), dx, floats(ray_y_) * dy);
    const Floats cross = NegMulAdd(floats(ray_y_), dx, floats(ray_x_) * dy);
    const Floats farther = range + Max(outward + outward + step, floats(0));
    const Floats allowed = (farther + splat(dx, kSightRangeFloor)) * floats(limits_.squared);

    Verdict verdict = circle_.judge(block, lane, asked);
    require(heading_slack(block, lane), verdict);
    require({range + outward, margin_of(range + step)}, verdict);
    require({NegMulAdd(cross, cross, allowed), margin_of(MulAdd(range, step, allowed))}, verdict);
    return verdict;
  }

 private:
  /// A condition holds if its value is positive; the value's error is below the margin.
  struct Slack {
    Floats value, margin;
  };

  static HWY_INLINE void require(const Slack& slack, Verdict& verdict) {
    verdict.yes &= lane_bits(slack.value > slack.margin);
    verdict.no |= lane_bits(slack.value < Neg(slack.margin));
  }

  HWY_INLINE Floats margin_of(Floats terms) const {
    return MulAdd(terms, floats(kShortError), floats(least_margin_));
  }

  HWY_INLINE Slack heading_slack(const Block& block, std::uint32_t lane) const {
    const Floats turn = load(block.yaw + lane) - floats(yaw_);
    const Floats whole_turns = Round(turn * floats(limits_.turns_per_radian));
    const Floats wrapped = NegMulAdd(whole_turns, splat(turn, 2 * kPi), turn);
    return {floats(limits_.max_turn) - Abs(wrapped),
            MulAdd(Abs(turn), floats(kShortError),
                   floats(limits_.max_turn * kShortError + kLeastMargin))};
  }

  const Limits& limits_;
  CircleProbe circle_;
  float x_, y_, yaw_;
  float ray_x_, ray_y_;
  float range_squared_;
  float least_margin_;
};

template <Metric TheMetric>
using ProbeFor =
    std::conditional_t<is_iou(TheMetric), IouProbe<TheMetric>,
                       std::conditional_t<TheMetric == Metric::kCircle, CircleProbe, SightProbe>>;

}  // namespace sightline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
