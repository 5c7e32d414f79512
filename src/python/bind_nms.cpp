// NMS, the mask and IoU.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <string>
#include <tuple>

#include "python/bindings.hpp"
#include "sightline/iou.hpp"
#include "sightline/mask.hpp"

namespace sightline::python {
namespace {

using Count = std::optional<std::int64_t>;

/// Calls `visit(name, field)` for each field, under its name in Python's OnSight.
template <class Visit>
void for_each_field(OnSightOptions& options, const Visit& visit) {
  visit("sensor_x", options.sensor_x);
  visit("sensor_y", options.sensor_y);
  visit("sector_direction", options.sector_direction);
  visit("sector_width", options.sector_width);
  visit("max_distance", options.max_distance);
  visit("max_heading_difference", options.max_heading_difference);
  visit("wrap_heading", options.wrap_heading);
}

nb::dict on_sight_defaults() {
  OnSightOptions options;
  nb::dict fields;
  for_each_field(options, [&](const char* name, auto value) { fields[name] = value; });
  return fields;
}

void read_on_sight(nb::handle settings, NmsOptions& options) {
  for_each_field(options.on_sight, [&](const char* name, auto& field) {
    if (nb::try_cast(nb::getattr(settings, name, nb::none()), field)) return;
    PyErr_Format(PyExc_TypeError, "on_sight: value is %.80R, expected a sightline.OnSight, or None",
                 settings.ptr());
    throw nb::python_error();
  });
  if (options.metric == Metric::kOnSight) return;
  const std::string metric(to_string(options.metric));
  PyErr_Format(PyExc_ValueError, "on_sight is given but metric is '%s', expected 'on_sight'",
               metric.c_str());
  throw nb::python_error();
}

NmsOptions make_options(std::string_view metric, double threshold,
                        std::optional<std::map<std::int32_t, double>> class_thresholds,
                        nb::handle on_sight, Count top_k, Count max_keep,
                        std::string_view strategy) {
  NmsOptions options;
  options.metric = value_of(parse_metric(metric));
  options.threshold = threshold;
  if (class_thresholds) options.class_thresholds = *std::move(class_thresholds);
  if (!on_sight.is_none()) read_on_sight(on_sight, options);
  options.top_k = top_k;
  options.max_keep = max_keep;
  options.strategy = value_of(parse_strategy(strategy));
  return options;
}

const NmsResult& suppress(const CandidateArrays& arrays, const NmsOptions& options,
                          const Target& target, int threads) {
  Workspace& workspace = workspace_for(target, threads);
  const CandidatesView candidates = candidates_of(arrays);
  check(workspace.nms.set_options(options));
  run_without_gil([&] { return workspace.nms.run(candidates, workspace.result); });
  return workspace.result;
}

nb::object nms(const CandidateArrays& arrays, const NmsOptions& options, const Target& target,
               int threads) {
  return copy_to_numpy(suppress(arrays, options, target, threads).kept);
}

nb::tuple explain_nms(const CandidateArrays& arrays, NmsOptions options, const Target& target,
                      int threads) {
  options.record_suppressors = true;
  const NmsResult& result = suppress(arrays, options, target, threads);
  return nb::make_tuple(copy_to_numpy(result.kept), copy_to_numpy(result.suppressed_by),
                        result.invalid, result.beyond_top_k, result.beyond_max_keep,
                        result.suppressed);
}

nb::list nms_batch(const std::vector<CandidateArrays>& batch, const NmsOptions& options,
                   const Target& target, int threads) {
  Nms& suppressor = workspace_for(target, threads).nms;
  std::vector<CandidatesView> frames(batch.size());
  std::transform(batch.begin(), batch.end(), frames.begin(), candidates_of);
  std::vector<NmsResult> results;
  check(suppressor.set_options(options));
  run_without_gil([&] { return suppressor.run_batch(frames, results); });
  nb::list kept;
  for (const NmsResult& result : results) kept.append(copy_to_numpy(result.kept));
  return kept;
}

std::int64_t mask_row_length(std::int64_t box_count) {
  return box_count == 0 ? 0 : value_of(make_tiling(box_count, DataType::kFloat32, 1)).aligned_count;
}

/// The calling thread's, made anew when the rule changes.
MaskKernel& mask_kernel_for(const SuppressionRule& rule, Workspace& workspace) {
  const auto fields = [](const SuppressionRule& of) {
    const auto& [x, y, direction, width, distance, heading, wraps] = of.on_sight;
    return std::tie(of.metric, of.threshold, of.class_thresholds, x, y, direction, width, distance,
                    heading, wraps);
  };
  if (!workspace.mask_kernel || fields(workspace.mask_rule) != fields(rule)) {
    workspace.mask_kernel.reset();
    workspace.mask_rule = rule;
    workspace.mask_kernel = value_of(MaskKernel::create(rule, workspace.context));
  }
  return *workspace.mask_kernel;
}

void suppression_mask(const InputArray& rows, const std::optional<InputArray>& labels,
                      const OutputArray& out, const NmsOptions& rule, const Target& target,
                      int threads) {
  Workspace& workspace = workspace_for(target, threads);
  const Context& context = workspace.context;
  MaskKernel& kernel = mask_kernel_for(rule, workspace);
  const BoxesView boxes = boxes_of(rows);
  if (boxes.count == 0) return;
  const Tiling tiling = value_of(make_tiling(boxes.count, boxes.type, context));
  const ConstTensorView label_view = view_of(labels);
  const auto write = [&](const TensorView& mask) {
    const Status bound = kernel.bind(tiling, boxes, label_view);
    return bound.ok() ? kernel.run(mask) : bound;
  };
  run_on_device(context, write, view_of(out));
}

void iou(const InputArray& a_rows, const InputArray& b_rows, const OutputArray& out,
         std::string_view metric, bool overlap_only, const Target& target, int threads) {
  const Context& context = workspace_for(target, threads).context;
  const IouOptions options{value_of(parse_metric(metric)), overlap_only};
  BoxesView a = boxes_of(a_rows);
  BoxesView b = boxes_of(b_rows);
  const auto compute = [&](const TensorView& values, const TensorView& first,
                           const TensorView& second) {
    std::tie(a.data, a.device) = std::tie(first.data, first.device);
    std::tie(b.data, b.device) = std::tie(second.data, second.device);
    return (values.shape.rank() == 1 ? iou_pairs : iou_matrix)(a, b, values, options, context);
  };
  if (is_cuda(context)) {
    run_on_device(context, compute, out.view(), a_rows.view(), b_rows.view());
  } else {
    run_without_gil([&] { return compute(out.view(), a_rows.view(), b_rows.view()); });
  }
}

}  // namespace

void bind_nms(nb::module_& module) {
  const nb::arg arg;
  const auto target = nb::arg().none();
  module.def("on_sight_defaults", &on_sight_defaults);
  const nb::class_<NmsOptions> opaque_options(module, "NmsOptions");
  module.def("nms_options", &make_options, nb::arg("metric"), nb::arg("threshold"),
             nb::arg("class_thresholds").none(), nb::arg("on_sight").none(),
             nb::arg("top_k").none(), nb::arg("max_keep").none(), nb::arg("strategy"));
  module.def("nms", &nms, arg, arg, target, arg);
  module.def("explain_nms", &explain_nms, arg, arg, target, arg);
  module.def("nms_batch", &nms_batch, arg, arg, target, arg);
  module.def("mask_row_length", &mask_row_length);
  module.def("suppression_mask", &suppression_mask, nb::arg("boxes"), nb::arg("labels").none(),
             nb::arg("out"), nb::arg("rule"), nb::arg("target").none(), nb::arg("threads"));
  module.def("iou", &iou, arg, arg, arg, arg, arg, target, arg);
}

}  // namespace sightline::python
