// The rules of an anchor or centre head's options. Messages start with the key at fault.
#include "heads/head_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/errors.hpp"
#include "core/grid.hpp"
#include "sightline/voxels.hpp"

namespace sightline {
namespace {

template <class Count, class Limit>
Status check_count(std::string_view name, Count count, int least, Limit most,
                   std::string_view lead = "") {
  const auto value = static_cast<std::int64_t>(count);
  if (value >= least && value <= static_cast<std::int64_t>(most)) return {};
  return invalid_argument("{} is {}{}, expected {} to {}", name, lead, value, least, most);
}

template <class List, class Limit>
Status check_length(std::string_view name, const List& list, int least, Limit most) {
  return check_count(name, list.size(), least, most, "a list of ");
}

/// Bounded, so that its sine is exact and a setting in degrees is caught.
Status check_angle(std::string_view name, double angle) {
  if (std::abs(angle) <= 4 * kPi) return {};
  return invalid_argument("{} is {}, expected radians, within two turns of 0", name, angle);
}

Status check_top_k(std::string_view name, std::optional<std::int64_t> top_k) {
  if (top_k.value_or(0) >= 0) return {};
  return invalid_argument("{} is {}, expected 0 or more", name, *top_k);
}

Status check_tensors(const DenseHeadOptions& options, const std::vector<ExpectedTensor>& tensors) {
  std::set<std::string_view> names;
  for (const ExpectedTensor& tensor : tensors) {
    if (!tensor.name.empty() && names.insert(tensor.name).second) continue;
    return invalid_argument("tensors.{} is '{}', expected a name that no other tensor has{}",
                            tensor.key, tensor.name,
                            tensor.task == 0 ? "" : ", with {task} for the task's index");
  }
  for (const auto& [name, quantization] : options.quantization) {
    if (names.count(name_for_task(name, 0)) == 0) {
      return invalid_argument("quantization.{} is set, expected one of the head's tensors: {}",
                              name, fmt::join(names, ", "));
    }
    SIGHTLINE_TRY(prefixed("quantization." + name, check_quantization(quantization)));
  }
  return {};
}

Status check_shared(const DenseHeadOptions& options, std::int64_t scores_per_cell) {
  const Result<MapShape> shape = map_shape(options);
  SIGHTLINE_TRY(shape.status());
  if (std::int64_t{shape->rows} * shape->columns * scores_per_cell > kMaxHeadScores) {
    return invalid_argument(
        "stride is {}, which gives {} × {} cells of {} scores, expected at most {} scores",
        options.stride, shape->columns, shape->rows, scores_per_cell, kMaxHeadScores);
  }
  SIGHTLINE_TRY(check_top_k("top_k", options.top_k));
  return check_angle("yaw_offset", options.yaw_offset);
}

Status check_anchor(const Anchor& anchor) {
  for (const float extent : anchor.size) {
    if (std::isfinite(extent) && extent > 0) continue;
    return invalid_argument("size is [{}], expected finite lengths above 0",
                            fmt::join(anchor.size, ", "));
  }
  if (!std::isfinite(anchor.bottom)) {
    return invalid_argument("bottom is {}, expected a finite height", anchor.bottom);
  }
  SIGHTLINE_TRY(check_length("rotations", anchor.rotations, 1, kMaxAnchorsPerCell));
  for (const float rotation : anchor.rotations) {
    SIGHTLINE_TRY(check_angle("rotations: one", rotation));
  }
  return {};
}

Status check_anchor_range(const std::array<float, 4>& range) {
  if (std::isfinite(range[2] - range[0] + range[3] - range[1]) && range[0] < range[2] &&
      range[1] < range[3]) {
    return {};
  }
  return invalid_argument("anchor_range is [{}], expected a finite least x and y, then greatest",
                          fmt::join(range, ", "));
}

/// Extras become columns beside the box's own.
Status check_extras(const std::vector<std::string>& extras) {
  SIGHTLINE_TRY(check_length("extras", extras, 0, kMaxHeadExtras));
  std::set<std::string_view> taken{"", "x", "y", "z", "dx", "dy", "dz", "yaw", "score", "label"};
  for (std::size_t index = 0; index < extras.size(); ++index) {
    if (taken.insert(extras[index]).second) continue;
    return invalid_argument("extras.{} is '{}', expected a name that no other value of a box has",
                            index, extras[index]);
  }
  return {};
}

Status check_options(const AnchorHeadOptions& options) {
  SIGHTLINE_TRY(check_count("class_count", options.class_count, 1, kMaxHeadClasses));
  std::int64_t anchors = 0;
  for (std::size_t index = 0; index < options.anchors.size(); ++index) {
    SIGHTLINE_TRY(prefixed(fmt::format("anchors.{}", index), check_anchor(options.anchors[index])));
    anchors += static_cast<std::int64_t>(options.anchors[index].rotations.size());
  }
  SIGHTLINE_TRY(check_count("anchors: the count of rotations", anchors, 1, kMaxAnchorsPerCell));
  SIGHTLINE_TRY(check_shared(options, anchors * options.class_count));
  if (options.anchor_range) SIGHTLINE_TRY(check_anchor_range(*options.anchor_range));
  const DirectionBins& direction = options.direction;
  SIGHTLINE_TRY(check_count("direction.bins", direction.bins, 0, kMaxDirectionBins));
  SIGHTLINE_TRY(check_angle("direction.offset", direction.offset));
  if (!(std::abs(direction.limit_offset) <= 1)) {
    return invalid_argument("direction.limit_offset is {}, expected -1 to 1",
                            direction.limit_offset);
  }
  SIGHTLINE_TRY(check_extras(options.extras));
  return check_tensors(options, expected_tensors(options));
}

Status check_tasks(const CenterHeadOptions& options, std::set<std::int32_t>& labels) {
  SIGHTLINE_TRY(check_length("tasks", options.tasks, 1, kMaxHeadTasks));
  for (std::size_t task = 0; task < options.tasks.size(); ++task) {
    const std::vector<std::int32_t>& classes = options.tasks[task];
    SIGHTLINE_TRY(check_length(fmt::format("tasks.{}", task), classes, 1, kMaxHeadClasses));
    for (std::size_t index = 0; index < classes.size(); ++index) {
      if (classes[index] >= 0 && labels.insert(classes[index]).second) continue;
      return invalid_argument("tasks.{}.{} is {}, expected a class that comes only once", task,
                              index, classes[index] < 0 ? "negative" : "a repeat");
    }
  }
  return check_count("tasks: the count of classes", labels.size(), 1, kMaxHeadClasses);
}

Status check_by_class(std::string_view name, const std::map<std::int32_t, float>& values,
                      const std::set<std::int32_t>& labels, float most) {
  for (const auto& [label, value] : values) {
    if (labels.count(label) == 0) {
      return invalid_argument("{}.{} is set, expected only the classes of tasks", name, label);
    }
    if (!(value >= 0 && value <= most)) {
      return invalid_argument("{}.{} is {}, expected 0 to {}", name, label, value, most);
    }
  }
  return {};
}

Status check_options(const CenterHeadOptions& options) {
  std::set<std::int32_t> labels;
  SIGHTLINE_TRY(check_tasks(options, labels));
  SIGHTLINE_TRY(check_shared(options, static_cast<std::int64_t>(labels.size())));
  SIGHTLINE_TRY(check_top_k("top_k_per_task", options.top_k_per_task));
  if (options.top_k && options.top_k_per_task) {
    return invalid_argument("top_k is set, expected only one of top_k and top_k_per_task");
  }
  SIGHTLINE_TRY(check_by_class("iou_rescoring", options.iou_rescoring, labels, 1));
  SIGHTLINE_TRY(check_by_class("min_yaw_norm", options.min_yaw_norm, labels, INFINITY));
  if (options.variances && options.tensors.offset.empty()) {
    return invalid_argument("variances is true, expected it only with an offset tensor");
  }
  return check_tensors(options, expected_tensors(options));
}

}  // namespace

Result<MapShape> map_shape(const DenseHeadOptions& options) {
  int cells[2] = {};
  for (int axis = 0; axis < 2; ++axis) {
    const Result<GridAxis> grid =
        make_voxel_axis(axis, options.range, options.voxel_size, kMaxVoxelGridSide);
    SIGHTLINE_TRY(grid.status());
    cells[axis] = grid->cells;
  }
  SIGHTLINE_TRY(check_count("stride", options.stride, 1, std::min(cells[0], cells[1])));
  return MapShape{options.layout, cells[1] / options.stride, cells[0] / options.stride};
}

Status validate(const AnchorHeadOptions& options) {
  return catch_out_of_memory([&] { return prefixed("head", check_options(options)); });
}

Status validate(const CenterHeadOptions& options) {
  return catch_out_of_memory([&] { return prefixed("head", check_options(options)); });
}

}  // namespace sightline
