#include "kernels/cpu/iou_gradient_kernel.hpp"

#include <algorithm>
#include <limits>

#include "core/data_types.hpp"
#include "kernels/common/box_columns.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/iou_gradient_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/exact_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sightline::cpu::HWY_NAMESPACE::exact_lanes {

#define SIGHTLINE_FORMULA HWY_INLINE
#include "kernels/common/pair_gradients-inl.h"
// The second builds on the first.
#include "kernels/common/iou_chain-inl.h"
#undef SIGHTLINE_FORMULA

constexpr int kWideBlock = 128;
constexpr double kInvalid = std::numeric_limits<double>::quiet_NaN();

/// A number for each box of a block. Lanes beyond those in use hold earlier values.
using Column = double[kWideBlock];

HWY_INLINE int count_from(std::int64_t first, std::int64_t end) {
  return static_cast<int>(std::min<std::int64_t>(kWideBlock, end - first));
}

/// Quicker than std::fill, which becomes a string instruction.
HWY_INLINE void fill(double* column, int count, double value) {
  for (int i = 0; i < count; i += kCount) store(value, column + i);
}

/// Some elements of a caller's tensor, evenly spaced.
struct Run {
  std::int64_t start, step;
  int count;
};

/// Boxes in rows are often not in cache, and the hardware does not run a block ahead.
HWY_INLINE void prefetch_rows(const void* data, DataType type, std::int64_t box_stride,
                              std::int64_t first, std::int64_t end) {
  const std::int64_t step = box_stride * static_cast<std::int64_t>(size_of(type));
  for (std::int64_t box = first; box < std::min(first + kWideBlock, end); box += 2) {
    __builtin_prefetch(static_cast<const char*>(data) + box * step);
  }
}

// Float32 values are copied one by one, but converted on vectors.

HWY_NOINLINE void read_run(const void* data, DataType type, Run run, double* HWY_RESTRICT to) {
  if (type == DataType::kFloat32) {
    const float* const from = static_cast<const float*>(data) + run.start;
    float dense[kWideBlock];
#pragma GCC unroll 8
    for (int i = 0; i < run.count; ++i) dense[i] = from[i * run.step];
    for (int i = 0; i < run.count; ++i) to[i] = dense[i];
  } else if (type == DataType::kFloat64) {
    const double* const from = static_cast<const double*>(data) + run.start;
    for (int i = 0; i < run.count; ++i) to[i] = from[i * run.step];
  } else {
    const Float16* const from = static_cast<const Float16*>(data) + run.start;
    for (int i = 0; i < run.count; ++i) to[i] = widen(from[i * run.step]);
  }
}

HWY_NOINLINE void write_run(const double* from, Run run, const TensorView& out) {
  if (out.type == DataType::kFloat32) {
    float* const to = static_cast<float*>(out.data) + run.start;
    float dense[kWideBlock];
    for (int i = 0; i < run.count; ++i) dense[i] = static_cast<float>(from[i]);
#pragma GCC unroll 8
    for (int i = 0; i < run.count; ++i) to[i * run.step] = dense[i];
  } else {
    double* const to = static_cast<double*>(out.data) + run.start;
    for (int i = 0; i < run.count; ++i) to[i * run.step] = from[i];
  }
}

/// A vector of boxes.
struct WideLanes {
  BasicSolid<Doubles> solid;
  /// 0, or NaN for an invalid box.
  Doubles flaw;
};

/// Some of a caller's boxes, in float64.
class WideBlock {
 public:
  int count() const { return count_; }

  HWY_NOINLINE void read(const BoxesView& boxes, Metric metric, std::int64_t first,
                         std::int64_t end) {
    count_ = count_from(first, end);
    fill(flaw_, count_, 0);
    for (int row = 0; row < kBoxFields; ++row) {
      const auto field = static_cast<BoxField>(row);
      if (!metric_reads(metric, field)) continue;
      read_run(boxes.data, boxes.type,
               {row * boxes.field_stride + first * boxes.box_stride, boxes.box_stride, count_},
               fields_[row]);
      const double most = std::numeric_limits<float>::max();
      const double least = is_extent(field) ? 0 : -most;
      for (int i = 0; i < count_; i += kCount) {
        const Doubles value = load(fields_[row] + i);
        store(IfThenElse(And(value >= least, most >= value), load(flaw_ + i), kInvalid), flaw_ + i);
      }
    }
    prefetch_rows(boxes.data, boxes.type, boxes.box_stride, first + count_, end);
    take_leading_headings(cos_, sin_);
    if (boxes.type != DataType::kFloat64) return;
    // A float64 is the sum of three float32, and each has an exact reduction.
    Column cos = {};
    Column sin = {};
    for (int part = 1; part < 3; ++part) {
      take_leading_headings(cos, sin);
      for (int i = 0; i < count_; i += kCount) {
        const Planar<Doubles> before{load(cos_ + i), load(sin_ + i)};
        store(before.x * load(cos + i) - before.y * load(sin + i), cos_ + i);
        store(before.x * load(sin + i) + before.y * load(cos + i), sin_ + i);
      }
    }
  }

  HWY_INLINE WideLanes lanes_at(int first) const {
    return {solids_at(fields_, cos_, sin_, first), load(flaw_ + first)};
  }

  /// One box in every lane.
  HWY_INLINE WideLanes repeated(int i) const {
    return {make_solid<Doubles>(fields_[0][i], fields_[1][i], fields_[2][i], fields_[3][i],
                                fields_[4][i], fields_[5][i], cos_[i], sin_[i]),
            flaw_[i]};
  }

 private:
  /// Takes as much off the yaws as a float32 holds, and writes the headings of that.
  HWY_NOINLINE HWY_FLATTEN void take_leading_headings(double* cos, double* sin) {
    double* const yaws = fields_[static_cast<int>(BoxField::kYaw)];
    float angles[kWideBlock];
    for (int i = 0; i < kWideBlock; ++i) angles[i] = static_cast<float>(yaws[i]);
    find_headings(angles, count_, cos, sin);
    for (int i = 0; i < count_; i += kCount) store(load(yaws + i) - load(angles + i), yaws + i);
  }

  /// Those that the metric does not read stay 0.
  HWY_ALIGN Column fields_[kBoxFields] = {};
  HWY_ALIGN Column cos_ = {};
  HWY_ALIGN Column sin_ = {};
  HWY_ALIGN Column flaw_ = {};
  int count_ = 0;
};

/// What the boxes of a block are paired with: one box of another, or else that of equal index.
struct Partners {
  static constexpr int kEqualIndex = -1;

  const WideBlock& block;
  int index = kEqualIndex;

  HWY_INLINE WideLanes lanes_at(int first) const {
    return index == kEqualIndex ? block.lanes_at(first) : block.repeated(index);
  }
};

/// Valid pairs so far apart that the value and the gradient are 0.
HWY_INLINE Flags are_remote(IouKind kind, const WideLanes& a, const WideLanes& b) {
  if (kind == IouKind::kGiou || kind == IouKind::kDiou) return hn::FirstN(Tag(), 0);
  const Footprint<Doubles>& one = a.solid.footprint;
  const Footprint<Doubles>& other = b.solid.footprint;
  const Planar<Doubles> offset{other.x - one.x, other.y - one.y};
  // The first is at least the squared sum of the radii.
  return (0.5 + kTie) * (squared_diagonal(one) + squared_diagonal(other)) <
         dot(offset, offset) + (a.flaw + b.flaw);
}

HWY_NOINLINE void measure_block(IouFormula formula, const WideBlock& boxes, Partners partners,
                                double* values) {
  for (int i = 0; i < boxes.count(); i += kCount) {
    const WideLanes a = boxes.lanes_at(i);
    const WideLanes b = partners.lanes_at(i);
    const Doubles value = AllTrue(are_remote(formula.kind, a, b))
                              ? Doubles(0)
                              : evaluate(formula, a.solid, b.solid).value;
    store(IfThenElse(a.flaw + b.flaw == 0, value, kInvalid), values + i);
  }
}

/// The gradients of a block's boxes, so far.
struct GradientSums {
  HWY_ALIGN Column fields[kBoxFields] = {};

  /// Fields that the metric does not read get 0.
  HWY_NOINLINE void move_to(const TensorView& out, Metric metric, std::int64_t first, int count) {
    for (int row = 0; row < kBoxFields; ++row) {
      if (!metric_reads(metric, static_cast<BoxField>(row))) fill(fields[row], count, 0);
      write_run(fields[row], {row * out.strides[0] + first * out.strides[1], out.strides[1], count},
                out);
      fill(fields[row], count, 0);
    }
  }
};

/// `sums` has those of the boxes and of their partners. Either may be null.
HWY_NOINLINE void add_gradients(IouFormula formula, const WideBlock& boxes, Partners partners,
                                const double* weights, GradientSums* const (&sums)[2]) {
  for (int i = 0; i < boxes.count(); i += kCount) {
    const WideLanes pair[] = {boxes.lanes_at(i), partners.lanes_at(i)};
    const Doubles weight = load(weights + i);
    const Flags are_idle = Or(weight == 0, are_remote(formula.kind, pair[0], pair[1]));
    if (AllTrue(are_idle)) continue;
    const Flags are_valid = pair[0].flaw + pair[1].flaw == 0;
    const Evaluation<Doubles> evaluation = evaluate(formula, pair[0].solid, pair[1].solid);
#pragma GCC unroll 1
    for (int side = 0; side < 2; ++side) {
      if (sums[side] == nullptr) continue;
      const BoxGradient<Doubles> gradient =
          gradient_by(formula, evaluation, pair[side].solid, pair[1 - side].solid);
      for (int row = 0; row < kBoxFields; ++row) {
        double* const sum = sums[side]->fields[row] + i;
        const Doubles term = IfThenElse(are_valid, weight * gradient.fields[row], kInvalid);
        store(load(sum) + IfThenElse(are_idle, 0, term), sum);
      }
    }
  }
}

HWY_NOINLINE void forward_rows(const IouForwardTask& task, std::int64_t first, std::int64_t end) {
  const Dims& strides = task.values.strides;
  const Metric metric = task.formula.metric;
  WideBlock a;
  WideBlock b;
  HWY_ALIGN Column values = {};
  for (; first < end; first += kWideBlock) {
    a.read(task.a, metric, first, end);
    if (strides.rank() == 1) {
      b.read(task.b, metric, first, end);
      measure_block(task.formula, a, {b}, values);
      write_run(values, {first * strides[0], strides[0], a.count()}, task.values);
      continue;
    }
    for (std::int64_t column = 0; column < task.b.count; column += kWideBlock) {
      b.read(task.b, metric, column, task.b.count);
      for (int row = 0; row < a.count(); ++row) {
        measure_block(task.formula, b, {a, row}, values);
        const std::int64_t start = (first + row) * strides[0] + column * strides[1];
        write_run(values, {start, strides[1], b.count()}, task.values);
      }
    }
  }
}

HWY_NOINLINE void backward_rows(const IouBackwardTask& task, std::int64_t first, std::int64_t end) {
  const ConstTensorView& given = task.weights;
  const Dims& strides = given.strides;
  const Metric metric = task.formula.metric;
  const bool are_pairs = strides.rank() == 1;
  WideBlock a;
  WideBlock b;
  GradientSums of_a;
  GradientSums of_b;
  GradientSums* const sums[] = {task.a_gradient.data ? &of_a : nullptr,
                                task.b_gradient.data && are_pairs ? &of_b : nullptr};
  HWY_ALIGN Column weights = {};
  for (; first < end; first += kWideBlock) {
    a.read(task.a, metric, first, end);
    if (are_pairs) {
      b.read(task.b, metric, first, end);
      for (const TensorView* out : {&task.a_gradient, &task.b_gradient}) {
        if (out->data) prefetch_rows(out->data, out->type, out->strides[1], first, end);
      }
      read_run(given.data, given.type, {first * strides[0], strides[0], a.count()}, weights);
      add_gradients(task.formula, a, {b}, weights, sums);
    }
    for (std::int64_t column = 0; column < task.b.count && !are_pairs; column += kWideBlock) {
      b.read(task.b, metric, column, task.b.count);
      for (int index = 0; index < b.count(); ++index) {
        const std::int64_t start = first * strides[0] + (column + index) * strides[1];
        read_run(given.data, given.type, {start, strides[0], a.count()}, weights);
        add_gradients(task.formula, a, {b, index}, weights, sums);
      }
    }
    if (sums[0]) of_a.move_to(task.a_gradient, metric, first, a.count());
    if (sums[1]) of_b.move_to(task.b_gradient, metric, first, a.count());
  }
}

}  // namespace sightline::cpu::HWY_NAMESPACE::exact_lanes

namespace sightline::cpu::HWY_NAMESPACE {

using exact_lanes::backward_rows;
using exact_lanes::forward_rows;

}  // namespace sightline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sightline::cpu {

HWY_EXPORT(forward_rows);
HWY_EXPORT(backward_rows);

void write_iou_values(const IouForwardTask& task, std::int64_t first, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(forward_rows)(task, first, end);
}

void write_iou_gradients(const IouBackwardTask& task, std::int64_t first, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(backward_rows)(task, first, end);
}

}  // namespace sightline::cpu
#endif
