#include "sightline/iou.hpp"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "backends/context_access.hpp"
#include "core/errors.hpp"
#include "kernels/common/box_columns.hpp"
#include "kernels/cpu/iou_gradient_kernel.hpp"
#include "kernels/cpu/iou_kernel.hpp"
#include "nms/input_checks.hpp"
#include "sightline/differentiable_iou.hpp"

namespace sightline {
namespace {

Status check_iou_metric(Metric metric) {
  if (is_iou(metric)) return {};
  return invalid_argument("iou: metric is {}, expected iou_bev, iou_3d or iou_aligned",
                          to_string(metric));
}

/// `name` is a singular, such as "output".
Status check_reals(std::string_view name, const ConstTensorView& view, const Dims& shape,
                   Device device = {}) {
  if ((view.type != DataType::kFloat32 && view.type != DataType::kFloat64) || view.shape != shape ||
      view.strides.rank() != shape.rank()) {
    return invalid_argument("iou: the {} is {} {} with strides {}, expected float32 or float64 {}",
                            name, to_string(view.type), to_string(view.shape),
                            to_string(view.strides), to_string(shape));
  }
  return check_memory("iou", "values", view.data, view.device, element_count(shape), device);
}

Status check_equally_many(const BoxesView& a, const BoxesView& b) {
  if (a.count == b.count) return {};
  return invalid_argument("iou: there are {} and {} boxes, expected equally many for pairs",
                          a.count, b.count);
}

Status check(const IouTask& task, const Dims& shape, Device device) {
  SIGHTLINE_TRY(check_iou_metric(task.options.metric));
  SIGHTLINE_TRY(check_boxes("iou", task.a, device));
  SIGHTLINE_TRY(check_boxes("iou", task.b, device));
  return check_reals("output", task.out, shape, device);
}

Status check_one_place(const IouTask& task, Device device) {
  if (task.a.device == task.out.device && task.b.device == task.out.device) return {};
  return invalid_argument(
      "iou: the boxes are on {} and {} and the output is on {}, expected all in host memory or all "
      "on {}",
      to_string(task.a.device), to_string(task.b.device), to_string(task.out.device),
      to_string(device));
}

/// Calls `write` for ranges of the rows of `shape`, on the context's threads.
template <class Task>
void spread_rows(void (*write)(const Task&, std::int64_t, std::int64_t), const Task& task,
                 const Dims& shape, const Context& context) {
  const std::int64_t rows = shape[0];
  if (rows == 0) return;
  // Enough work to be worth waking a thread for; most pairs of a matrix are far apart.
  const std::int64_t values_per_part = shape.rank() == 2 ? 1 << 17 : 1 << 11;
  const std::int64_t parts = std::clamp<std::int64_t>(
      element_count(shape) / values_per_part, 1, std::min<std::int64_t>(context.threads(), rows));
  threads_of(context).run(static_cast<int>(parts), [&](int part) {
    write(task, rows * part / parts, rows * (part + 1) / parts);
  });
}

Status run(const IouTask& task, const Dims& shape, const Context& context) {
  PairKernels* const kernels = backend_of(context).pairs();
  const Device device = kernels ? context.device() : Device{};
  SIGHTLINE_TRY(check(task, shape, device));
  if (element_count(shape) == 0) return {};
  SIGHTLINE_TRY(check_one_place(task, device));
  if (kernels && task.out.device == device) return kernels->write_iou(task);
  spread_rows(cpu::write_iou, task, shape, context);
  return {};
}

/// Those of iou_forward and iou_backward. `per_pair` is the values or the weights.
Status check_operands(const BoxesView& a, const BoxesView& b, std::string_view name,
                      const ConstTensorView& per_pair, const IouFormula& formula) {
  SIGHTLINE_TRY(check_iou_metric(formula.metric));
  if (formula.kind < IouKind::kIou || formula.kind > IouKind::kOverlap) {
    return invalid_argument("iou: kind is {}, expected an IouKind", static_cast<int>(formula.kind));
  }
  for (BoxesView boxes : {a, b}) {
    if (boxes.type != DataType::kFloat64 && boxes.type != DataType::kFloat32 &&
        boxes.type != DataType::kFloat16) {
      return failure(StatusCode::kUnsupported,
                     "iou: boxes are {}, expected float64, float32 or float16",
                     to_string(boxes.type));
    }
    boxes.type = DataType::kFloat32;  // The other rules are the usual ones.
    SIGHTLINE_TRY(check_boxes("iou", boxes));
  }
  if (per_pair.shape.rank() != 1) return check_reals(name, per_pair, {a.count, b.count});
  SIGHTLINE_TRY(check_equally_many(a, b));
  return check_reals(name, per_pair, {a.count});
}

Status check_gradient(std::string_view name, const TensorView& gradient, const BoxesView& boxes) {
  if (gradient.data == nullptr && gradient.shape.rank() == 0) return {};
  return check_reals(name, gradient, {kBoxFields, boxes.count});
}

}  // namespace

Status iou_matrix(const BoxesView& a, const BoxesView& b, const TensorView& out,
                  const IouOptions& options, const Context& context) {
  return catch_out_of_memory([&] {
    return run({a, b, out, options}, {a.count, b.count}, context);
  });
}

Status iou_pairs(const BoxesView& a, const BoxesView& b, const TensorView& out,
                 const IouOptions& options, const Context& context) {
  return catch_out_of_memory([&]() -> Status {
    SIGHTLINE_TRY(check_equally_many(a, b));
    return run({a, b, out, options}, {a.count}, context);
  });
}

Status iou_forward(const BoxesView& a, const BoxesView& b, const TensorView& values,
                   const IouFormula& formula, const Context& context) {
  return catch_out_of_memory([&]() -> Status {
    SIGHTLINE_TRY(check_operands(a, b, "output", values, formula));
    if (element_count(values.shape) == 0) return {};
    const bool overlap_only = formula.kind == IouKind::kOverlap;
    if (a.type == DataType::kFloat64 || b.type == DataType::kFloat64 ||
        (formula.kind != IouKind::kIou && !overlap_only)) {
      spread_rows(cpu::write_iou_values, {a, b, values, formula}, values.shape, context);
    } else {
      spread_rows(cpu::write_iou, {a, b, values, {formula.metric, overlap_only}}, values.shape,
                  context);
    }
    return {};
  });
}

Status iou_backward(const BoxesView& a, const BoxesView& b, const ConstTensorView& weights,
                    const TensorView& a_gradient, const TensorView& b_gradient,
                    const IouFormula& formula, const Context& context) {
  return catch_out_of_memory([&]() -> Status {
    SIGHTLINE_TRY(check_operands(a, b, "tensor of weights", weights, formula));
    SIGHTLINE_TRY(check_gradient("gradient of a", a_gradient, a));
    SIGHTLINE_TRY(check_gradient("gradient of b", b_gradient, b));
    const bool are_pairs = weights.shape.rank() == 1;
    if (are_pairs || a_gradient.data) {
      spread_rows(cpu::write_iou_gradients, {a, b, weights, a_gradient, b_gradient, formula},
                  weights.shape, context);
    }
    if (!are_pairs && b_gradient.data) {
      const ConstTensorView transposed(weights.data, weights.type, {b.count, a.count},
                                       {weights.strides[1], weights.strides[0]});
      spread_rows(cpu::write_iou_gradients, {b, a, transposed, b_gradient, {}, formula},
                  transposed.shape, context);
    }
    return {};
  });
}

}  // namespace sightline
