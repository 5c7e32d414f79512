// NMS, the mask and IoU.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>
#include <utility>

#include "python/bindings.hpp"
#include "sightline/differentiable_iou.hpp"
#include "sightline/iou.hpp"
#include "sightline/mask.hpp"

namespace sightline::python {
namespace {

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

void read_on_sight(nb::handle settings, SuppressionRule& options) {
  for_each_field(options.on_sight, [&](const char* name, auto& field) {
    if (!nb::try_cast(nb::getattr(settings, name, nb::none()), field))
      refuse(settings, "on_sight", "a sightline.OnSight", true);
  });
  if (options.metric == Metric::kOnSight) return;
  const std::string metric(to_string(options.metric));
  PyErr_Format(PyExc_ValueError, "on_sight is given but metric is '%s', expected 'on_sight'",
               metric.c_str());
  throw nb::python_error();
}

/// Leaves `value` as it is for None.
template <class T>
void read_if_given(nb::handle given, const char* name, const char* expected, T& value) {
  if (!given.is_none() && !nb::try_cast(given, value)) refuse(given, name, expected, true);
}

/// `given` holds the arguments of these names, in this order.
void read_rule(const nb::tuple& given, SuppressionRule& rule) {
  rule.metric = value_of(parse_metric(argument<std::string_view>(given[0], "metric")));
  rule.threshold = argument<double>(given[1], "threshold");
  read_if_given(given[2], "class_thresholds",
                "a mapping from int32 labels (not class names) to numbers", rule.class_thresholds);
  if (const nb::handle on_sight = given[3]; !on_sight.is_none()) read_on_sight(on_sight, rule);
}

void read_group_limit(nb::handle given, const char* name, GroupLimit& limit) {
  if (given.is_none()) return;
  std::int64_t each = 0;
  if (nb::try_cast(given, limit.by_class) || nb::try_cast(given, limit.by_task)) return;
  if (!nb::try_cast(given, each))
    refuse(given, name, "an integer, a mapping from labels to integers, or one for each task",
           true);
  limit.each = each;
}

constexpr std::size_t kGreedyArguments = 16;

/// `given` goes on from where read_rule stops. Those of greedy NMS may be followed by vote_above,
/// and if that is None by those of soft NMS.
NmsOptions options_of(const nb::tuple& given) {
  NmsOptions options;
  read_rule(given, options);
  options.top_k = optional_argument<std::int64_t>(given[4], "top_k");
  options.max_keep = optional_argument<std::int64_t>(given[5], "max_keep");
  options.strategy = value_of(parse_strategy(argument<std::string_view>(given[6], "strategy")));
  read_if_given(given[7], "tasks", "a sequence of sequences of int32 labels", options.tasks);
  read_if_given(given[8], "task_thresholds", "a sequence of numbers", options.task_thresholds);
  read_group_limit(given[9], "top_k_per_group", options.top_k_per_group);
  read_group_limit(given[10], "max_keep_per_group", options.max_keep_per_group);
  options.dropped_boxes_suppress = flag_argument(given[11], "dropped_boxes_suppress");
  options.max_center_distance = optional_argument<double>(given[12], "max_center_distance");
  read_if_given(given[13], "separate_classes", "a sequence of int32 labels",
                options.separate_classes);
  read_if_given(given[14], "classes", "a sequence of int32 labels", options.classes);
  read_if_given(given[15], "size_factors",
                "a mapping from int32 labels (not class names) to numbers", options.size_factors);
  if (given.size() == kGreedyArguments) return options;
  options.vote_above = optional_argument<double>(given[16], "vote_above");
  if (options.vote_above) return options;
  options.soft = {value_of(parse_decay(argument<std::string_view>(given[17], "decay"))),
                  argument<double>(given[18], "sigma"), argument<double>(given[19], "min_score")};
  return options;
}

/// The calling thread's, with these options. Most calls repeat those of the last.
Workspace& workspace_with(const nb::tuple& given, bool explains, nb::handle target,
                          nb::handle threads) {
  const ScalarArguments arguments(given, explains);
  if (Workspace& last = workspace_for(target, threads); arguments.matches(last.nms_arguments))
    return last;
  NmsOptions options = options_of(given);
  options.record_suppressors = explains;
  // Reading the options may have run Python code, and that may have replaced the workspace.
  Workspace& workspace = workspace_for(target, threads);
  check(workspace.nms.set_options(options));
  workspace.nms_arguments = arguments;
  return workspace;
}

const NmsResult& suppress(const CandidatesView& candidates, Workspace& workspace) {
  run_without_gil([&] { return workspace.nms.run(candidates, workspace.result); });
  return workspace.result;
}

nb::object nms(const CandidateArrays& arrays, const nb::tuple& given, nb::handle target,
               nb::handle threads) {
  Workspace& workspace = workspace_with(given, /*explains=*/false, target, threads);
  return copy_to_numpy(suppress(candidates_of(arrays), workspace).kept);
}

/// Points a view of float32 labels at the same values in `whole`. Fails unless all are int32.
bool make_whole(TensorView& labels, std::vector<std::int32_t>& whole) {
  if (labels.type != DataType::kFloat32 || labels.shape.rank() != 1) return false;
  whole.resize(labels.shape[0]);
  const auto* const values = static_cast<const float*>(labels.data);
  for (std::int64_t box = 0, step = labels.strides[0]; box < labels.shape[0]; ++box) {
    const float label = values[box * step];
    if (!(std::fabs(label) < 0x1p31F)) return false;
    whole[box] = static_cast<std::int32_t>(label);
    if (static_cast<float>(whole[box]) != label) return false;
  }
  labels = TensorView(whole.data(), labels.shape);
  return true;
}

/// The usual call, which needs nothing of the Python layer. For other arrays it returns None, and
/// that layer converts them or names their fault.
nb::object nms_if_plain(nb::handle boxes, nb::handle scores, nb::handle labels,
                        const nb::tuple& given, nb::handle target, nb::handle threads) {
  TensorView rows;
  TensorView score_view;
  TensorView label_view;
  if (!view_plain_array(boxes, rows) || rows.type != DataType::kFloat32 || rows.shape.rank() != 2 ||
      rows.shape[1] != kBoxFields || !view_plain_array(scores, score_view) ||
      score_view.type != DataType::kFloat32) {
    return nb::none();
  }
  std::vector<std::int32_t> whole;
  if (!labels.is_none()) {
    if (!view_plain_array(labels, label_view)) return nb::none();
    const bool are_integers =
        label_view.type >= DataType::kInt8 && label_view.type <= DataType::kUint64;
    if (!are_integers && !make_whole(label_view, whole)) return nb::none();
  }
  const CandidatesView candidates(
      {rows.data, rows.type, rows.shape[0], rows.strides[1], rows.strides[0], {}}, score_view,
      label_view);
  Workspace& workspace = workspace_with(given, /*explains=*/false, target, threads);
  return copy_to_numpy(suppress(candidates, workspace).kept);
}

nb::tuple explain_nms(const CandidateArrays& arrays, const nb::tuple& given, nb::handle target,
                      nb::handle threads) {
  Workspace& workspace = workspace_with(given, /*explains=*/true, target, threads);
  const NmsResult& result = suppress(candidates_of(arrays), workspace);
  return nb::make_tuple(copy_to_numpy(result.kept), copy_to_numpy(result.suppressed_by),
                        result.invalid, result.beyond_top_k, result.beyond_max_keep,
                        result.suppressed);
}

nb::tuple soft_nms(const CandidateArrays& arrays, const nb::tuple& given, nb::handle target,
                   nb::handle threads) {
  Workspace& workspace = workspace_with(given, /*explains=*/false, target, threads);
  const NmsResult& result = suppress(candidates_of(arrays), workspace);
  return nb::make_tuple(copy_to_numpy(result.kept), copy_to_numpy(result.scores));
}

/// The kept indices, the boxes as [K, 7], and vx and vy in turn. `velocity` is float64 [N, 2].
nb::tuple vote_nms(const CandidateArrays& arrays, const std::optional<InputArray>& velocity,
                   const nb::tuple& given, nb::handle target, nb::handle threads) {
  CandidatesView candidates = candidates_of(arrays);
  std::vector<Extra> extras;
  if (velocity) {
    const ConstTensorView rows = view_of(velocity);
    if (rows.type != DataType::kFloat64 || rows.shape.rank() != 2 || rows.shape[1] != 2)
      throw nb::type_error("the rows are no velocities");
    extras = {{"vx", {}, ColumnType::kFloat64}, {"vy", {}, ColumnType::kFloat64}};
    for (std::int64_t row = 0; row < rows.shape[0]; ++row) {
      const double* const values = static_cast<const double*>(rows.data) + row * rows.strides[0];
      extras[0].doubles.push_back(values[0]);
      extras[1].doubles.push_back(values[rows.strides[1]]);
    }
    candidates.extras = &extras;
  }
  Workspace& workspace = workspace_with(given, /*explains=*/false, target, threads);
  const NmsResult& result = suppress(candidates, workspace);
  const auto [boxes, view] = new_array(DataType::kFloat32, {result.boxes.size(), kBoxFields});
  for (int field = 0; field < kBoxFields; ++field) {
    const float* const values = result.boxes.field(static_cast<BoxField>(field));
    for (std::int64_t row = 0; row < result.boxes.size(); ++row)
      static_cast<float*>(view.data)[row * kBoxFields + field] = values[row];
  }
  const auto velocities = static_cast<std::int64_t>(result.velocities.size());
  return nb::make_tuple(
      copy_to_numpy(result.kept), boxes,
      copy_to_numpy(result.velocities.data(), DataType::kFloat64, 2 * velocities));
}

nb::list nms_batch(const std::vector<CandidateArrays>& batch, const nb::tuple& given,
                   nb::handle target, nb::handle threads) {
  Nms& suppressor = workspace_with(given, /*explains=*/false, target, threads).nms;
  std::vector<CandidatesView> frames(batch.size());
  std::transform(batch.begin(), batch.end(), frames.begin(), candidates_of);
  std::vector<NmsResult> results;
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

void suppression_mask(const InputArray& rows, const std::optional<Origin>& origin,
                      const std::optional<InputArray>& labels, const OutputArray& out,
                      const nb::tuple& given, nb::handle target, nb::handle threads) {
  SuppressionRule rule;
  read_rule(given, rule);
  if (origin && rule.metric == Metric::kOnSight) {  // A MaskKernel knows of no origin.
    rule.on_sight.sensor_x -= (*origin)[0];
    rule.on_sight.sensor_y -= (*origin)[1];
  }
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
         nb::handle metric, bool overlap_only, nb::handle target, nb::handle threads) {
  const Context& context = workspace_for(target, threads).context;
  const IouOptions options{value_of(parse_metric(argument<std::string_view>(metric, "metric"))),
                           overlap_only};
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

/// `rows` is [N, 7], of any type.
BoxesView unrounded_boxes_of(const InputArray& rows) {
  const TensorView& view = rows.view();
  if (view.shape.rank() != 2 || view.shape[1] != kBoxFields)
    throw nb::type_error("the rows are no boxes");
  return {view.data, view.type, view.shape[0], view.strides[1], view.strides[0], view.device};
}

/// A metric's name, and the number of an IouKind.
using FormulaCode = std::pair<std::string_view, int>;

IouFormula formula_of(const FormulaCode& code) {
  return {value_of(parse_metric(code.first)), static_cast<IouKind>(code.second)};
}

void write_iou_values(const InputArray& a_rows, const InputArray& b_rows, const OutputArray& out,
                      const FormulaCode& code, nb::handle target, nb::handle threads) {
  const Context& context = workspace_for(target, threads).context;
  const IouFormula formula = formula_of(code);
  const BoxesView a = unrounded_boxes_of(a_rows);
  const BoxesView b = unrounded_boxes_of(b_rows);
  run_without_gil([&] { return iou_forward(a, b, out.view(), formula, context); });
}

/// The gradients are [7, N] and [7, M].
void write_iou_gradients(const InputArray& a_rows, const InputArray& b_rows,
                         const InputArray& weights, const OutputArray& of_a,
                         const OutputArray& of_b, const FormulaCode& code, nb::handle threads) {
  const Context& context = workspace_for(nb::none(), threads).context;
  const IouFormula formula = formula_of(code);
  const BoxesView a = unrounded_boxes_of(a_rows);
  const BoxesView b = unrounded_boxes_of(b_rows);
  run_without_gil([&] {
    return iou_backward(a, b, weights.view(), of_a.view(), of_b.view(), formula, context);
  });
}

}  // namespace

void bind_nms(nb::module_& module) {
  module.def("on_sight_defaults", &on_sight_defaults);
  module.def("mask_row_length", &mask_row_length);
  define(module, "nms", &nms);
  define(module, "nms_if_plain", &nms_if_plain);
  define(module, "explain_nms", &explain_nms);
  define(module, "soft_nms", &soft_nms);
  define(module, "vote_nms", &vote_nms);
  define(module, "nms_batch", &nms_batch);
  define(module, "suppression_mask", &suppression_mask);
  define(module, "iou", &iou);
  define(module, "iou_forward", &write_iou_values);
  define(module, "iou_backward", &write_iou_gradients);
}

}  // namespace sightline::python
