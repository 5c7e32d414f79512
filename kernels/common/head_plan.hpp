// A checked anchor or centre head, and one frame's maps, as kernels read them.
//
// A *slot* is a place where a box may be: an anchor, or one class of one cell of a heatmap. Slots
// are numbered in the order in which their boxes enter NMS.
#pragma once

#include <cstdint>

#include "core/data_types.hpp"
#include "core/portable.hpp"
#include "kernels/common/filter_rule.hpp"
#include "sightline/head_options.hpp"

namespace sightline {

/// One frame of one output tensor. `data` is null if the head has no such tensor.
struct HeadMap {
  const void* data = nullptr;
  std::int64_t channel_stride = 0;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
  DataType type = DataType::kFloat32;
  Quantization quantization;
};

/// Calls `visitor` with the map's first element, as a pointer of its type.
template <class Visitor>
SIGHTLINE_PORTABLE auto visit_elements(const HeadMap& map, const Visitor& visitor) {
  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in their types
  switch (map.type) {
    case DataType::kFloat16:
      return visitor(static_cast<const Float16*>(map.data));
    case DataType::kBFloat16:
      return visitor(static_cast<const BFloat16*>(map.data));
    case DataType::kInt8:
      return visitor(static_cast<const std::int8_t*>(map.data));
    case DataType::kUint8:
      return visitor(static_cast<const std::uint8_t*>(map.data));
    default:
      return visitor(static_cast<const float*>(map.data));
  }
  // NOLINTEND(bugprone-branch-clone)
}

template <class T>
SIGHTLINE_PORTABLE float value_of(T element, Quantization quantization) {
  if constexpr (sizeof(T) == 1) {
    return static_cast<float>(element - quantization.zero_point) * quantization.scale;
  } else {
    return widen(element);
  }
}

/// The maps of one task. An anchor head has one task, and the first three.
enum HeadMapIndex {
  kScoreMap,
  kResidualMap,
  kDirectionMap,
  kOffsetMap,
  kZMap,
  kSizeMap,
  kYawMap,
  kVelocityMap,
  kIouMap,
  kHeadMapCount,
};

struct TaskMaps {
  HeadMap of[kHeadMapCount];
};

/// The classes of all tasks stand in one list, in the order of their channels.
struct HeadClass {
  std::int32_t label = 0;
  int task = 0;
  /// The least raw score that passes a threshold in some band.
  float cut = 0;
  float rescoring = 0;
  float min_yaw_norm = 0;
};

struct HeadTask {
  int first_class = 0;
  int class_count = 0;
};

struct AnchorShape {
  /// In the network's order.
  double size[3] = {};
  double diagonal = 0;
  /// Of the point that ZOrigin names.
  double z = 0;
  double rotation = 0;
  double cos = 1;
  double sin = 0;
};

struct HeadPlan {
  int rows = 0;
  int columns = 0;
  /// Where column and row 0 are, and the metres from one to the next.
  double origin[2] = {};
  double step[2] = {};

  int task_count = 0;
  int class_count = 0;
  HeadTask tasks[kMaxHeadTasks];
  HeadClass classes[kMaxHeadClasses];
  FilterRule filter;
  /// Of all tasks together, or of each. At most the number of slots.
  std::int32_t top_k = 0;
  bool top_k_per_task = false;

  bool sigmoid = true;
  bool width_first = false;
  bool z_at_bottom = false;
  double yaw_sign = 1;
  double yaw_offset = 0;
  int extra_count = 0;

  /// 0 for a centre head.
  int anchor_count = 0;
  AnchorShape anchors[kMaxAnchorsPerCell];
  bool cos_sin_yaw = false;
  bool multi_label = false;
  DirectionBins direction;

  bool best_class_only = false;
  bool log_sizes = true;
  bool sine_first = false;
  bool variances = false;

  SIGHTLINE_PORTABLE bool anchored() const { return anchor_count != 0; }
  SIGHTLINE_PORTABLE std::int32_t cells() const { return rows * columns; }
  SIGHTLINE_PORTABLE int residual_count() const {
    return kBoxFields + (cos_sin_yaw ? 1 : 0) + extra_count;
  }
  SIGHTLINE_PORTABLE std::int32_t slot_count() const {
    return cells() * (anchored() ? anchor_count : class_count);
  }
};

/// Where a slot's values lie.
struct SlotPlace {
  int row;
  int column;
  /// Which anchor of the cell, or which of the plan's classes.
  int kind;
  int task;
};

SIGHTLINE_PORTABLE SlotPlace place_of(const HeadPlan& plan, std::int32_t slot) {
  const int cell = plan.anchored() ? slot / plan.anchor_count : slot % plan.cells();
  const int kind = plan.anchored() ? slot % plan.anchor_count : slot / plan.cells();
  return {cell / plan.columns, cell % plan.columns, kind,
          plan.anchored() ? 0 : plan.classes[kind].task};
}

SIGHTLINE_PORTABLE std::int64_t offset_of(const HeadMap& map, SlotPlace place, int channel) {
  return place.row * map.row_stride + place.column * map.column_stride +
         channel * map.channel_stride;
}

/// Reads `count` channels of a cell, from `first` on.
SIGHTLINE_PORTABLE void read_channels(const HeadMap& map, SlotPlace place, int first, int count,
                                      float* values) {
  const std::int64_t start = offset_of(map, place, first);
  visit_elements(map, [&](const auto* elements) {
    for (int index = 0; index < count; ++index) {
      values[index] = value_of(elements[start + index * map.channel_stride], map.quantization);
    }
  });
}

SIGHTLINE_PORTABLE float read_channel(const HeadMap& map, SlotPlace place, int channel) {
  float value = 0;
  read_channels(map, place, channel, 1, &value);
  return value;
}

}  // namespace sightline
