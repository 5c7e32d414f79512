#include "sightline/iou.hpp"

#include <algorithm>

#include "backends/context_access.hpp"
#include "core/errors.hpp"
#include "kernels/common/box_columns.hpp"
#include "kernels/cpu/iou_kernel.hpp"
#include "nms/input_checks.hpp"

namespace sightline {
namespace {

Status check(const IouTask& task, const Dims& shape, Device device) {
  if (!is_iou(task.options.metric)) {
    return invalid_argument("iou: metric is {}, expected iou_bev, iou_3d or iou_aligned",
                            to_string(task.options.metric));
  }
  SIGHTLINE_TRY(check_boxes("iou", task.a, device));
  SIGHTLINE_TRY(check_boxes("iou", task.b, device));
  const TensorView& out = task.out;
  if ((out.type != DataType::kFloat32 && out.type != DataType::kFloat64) || out.shape != shape ||
      out.strides.rank() != shape.rank()) {
    return invalid_argument(
        "iou: the output is {} {} with strides {}, expected float32 or float64 {}",
        to_string(out.type), to_string(out.shape), to_string(out.strides), to_string(shape));
  }
  return check_memory("iou", "outputs", out.data, out.device, element_count(shape), device);
}

Status check_one_place(const IouTask& task, Device device) {
  if (task.a.device == task.out.device && task.b.device == task.out.device) return {};
  return invalid_argument(
      "iou: the boxes are on {} and {} and the output is on {}, expected all in host memory or all "
      "on {}",
      to_string(task.a.device), to_string(task.b.device), to_string(task.out.device),
      to_string(device));
}

Status run(const IouTask& task, const Dims& shape, const Context& context) {
  PairKernels* const kernels = backend_of(context).pairs();
  const Device device = kernels ? context.device() : Device{};
  SIGHTLINE_TRY(check(task, shape, device));
  if (element_count(shape) == 0) return {};
  SIGHTLINE_TRY(check_one_place(task, device));
  if (kernels && task.out.device == device) return kernels->write_iou(task);
  // Enough work to be worth waking a thread for; most pairs of a matrix are far apart.
  const std::int64_t values_per_part = shape.rank() == 2 ? 1 << 17 : 1 << 11;
  const std::int64_t rows = task.a.count;
  const std::int64_t parts = std::clamp<std::int64_t>(
      element_count(shape) / values_per_part, 1, std::min<std::int64_t>(context.threads(), rows));
  threads_of(context).run(static_cast<int>(parts), [&](int part) {
    cpu::write_iou(task, rows * part / parts, rows * (part + 1) / parts);
  });
  return {};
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
    if (a.count != b.count) {
      return invalid_argument("iou: there are {} and {} boxes, expected equally many for pairs",
                              a.count, b.count);
    }
    return run({a, b, out, options}, {a.count}, context);
  });
}

}  // namespace sightline
