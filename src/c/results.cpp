#include "c/results.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "c/arguments.hpp"

namespace sightline::c {
namespace {

/// No text comes in through C, so none comes out.
sightline_column column_of(const Extra& extra) {
  const char* const name = extra.name.c_str();
  if (extra.type == ColumnType::kInt64) return {name, extra.integers.data(), SIGHTLINE_INT64};
  if (extra.type == ColumnType::kFloat64) return {name, extra.doubles.data(), SIGHTLINE_FLOAT64};
  return {name, extra.values.data(), SIGHTLINE_FLOAT32};
}

const sightline_tensor* show_tensor(const char* name, const ConstTensorView& view,
                                    sightline_tensor& tensor) {
  if (view.shape.rank() == 0) return nullptr;
  tensor.struct_size = sizeof(tensor);
  tensor.name = name;
  tensor.data = view.data;
  tensor.type = c_type_of(view.type);
  tensor.on_device = view.device != Device{};
  tensor.rank = view.shape.rank();
  tensor.shape = view.shape.begin();
  tensor.strides = view.strides.begin();
  return &tensor;
}

}  // namespace

Results::Results(std::vector<std::string> classes) : classes_(std::move(classes)) {
  for (const std::string& name : classes_) class_names_.push_back(name.c_str());
  detections_.class_names = class_names_.data();
  detections_.class_count = class_names_.size();
  detections_.boxes = &boxes_;
  detections_.drops = prepared_.drops = drops_.data();
  detections_.drop_count = prepared_.drop_count = drops_.size();
  boxes_.struct_size = sizeof(boxes_);
  boxes_.box_stride = 1;
  points_.struct_size = sizeof(points_);
  points_.fields = fields_.data();
}

void Results::reserve_columns(std::size_t count) {
  constexpr std::size_t kMostAddedBySteps = 32;
  columns_.reserve(count + kMostAddedBySteps);
}

const sightline_detections* Results::show(const Detections& detections) {
  const Boxes& boxes = detections.boxes;
  detections_.x = boxes_.values = boxes.field(BoxField::kX);
  detections_.y = boxes.field(BoxField::kY);
  detections_.z = boxes.field(BoxField::kZ);
  detections_.dx = boxes.field(BoxField::kDx);
  detections_.dy = boxes.field(BoxField::kDy);
  detections_.dz = boxes.field(BoxField::kDz);
  detections_.yaw = boxes.field(BoxField::kYaw);
  boxes_.field_stride = boxes.capacity();
  detections_.count = boxes_.count = boxes.size();
  detections_.scores = boxes_.scores = detections.scores.data();
  detections_.labels = boxes_.labels = detections.labels.data();
  detections_.candidate_indices = detections.candidate_indices.data();
  for (double* origin : {detections_.origin, boxes_.origin}) {
    std::copy(detections.frame.origin.begin(), detections.frame.origin.end(), origin);
  }

  columns_.clear();
  for (const Extra& extra : detections.extras) columns_.push_back(column_of(extra));
  detections_.columns = boxes_.columns = columns_.data();
  detections_.column_count = boxes_.column_count = columns_.size();
  show(detections.dropped);
  return &detections_;
}

const sightline_prepared* Results::show(const PreparedFrame& frame) {
  prepared_.points = show(frame.points);
  prepared_.voxels = show_tensor("voxels", frame.voxels, tensors_[0]);
  prepared_.coords = show_tensor("coords", frame.coords, tensors_[1]);
  prepared_.counts = show_tensor("counts", frame.counts, tensors_[2]);
  prepared_.pillar_features = show_tensor("pillar_features", frame.pillar_features, tensors_[3]);
  show(frame.dropped);
  return &prepared_;
}

void Results::show(const DropCounts& dropped) {
  // The names are literals, so they end with a zero.
  std::transform(kDropCauses.begin(), kDropCauses.end(), drops_.begin(), [&](DropCause cause) {
    return sightline_drop{cause.name.data(), dropped.*cause.count};
  });
}

const sightline_cloud* Results::show(const PointsView& points) {
  points_.data = points.data;
  points_.count = points.count;
  points_.step = points.step;
  points_.field_count = points.field_count;
  points_.on_device = points.device != Device{};
  std::transform(points.fields.begin(), points.fields.end(), fields_.begin(), [](PointField field) {
    return sightline_field{static_cast<std::size_t>(field.offset), c_type_of(field.type)};
  });
  return &points_;
}

}  // namespace sightline::c

const void* sightline_find_column(const sightline_detections* detections, const char* name,
                                  sightline_type type) {
  if (detections == nullptr || name == nullptr || detections->count == 0) return nullptr;
  for (std::size_t index = 0; index < detections->column_count; ++index) {
    const sightline_column& column = detections->columns[index];
    if (column.type == type && std::strcmp(column.name, name) == 0) return column.values;
  }
  return nullptr;
}
