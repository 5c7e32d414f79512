#include "voxel/device_assigner.hpp"

#include "core/point_access.hpp"
#include "voxel/voxel_options.hpp"

namespace sightline {
namespace {

std::int32_t* integers(const DeviceBuffer& buffer) {
  return static_cast<std::int32_t*>(buffer.data());
}

}  // namespace

Status DeviceArrays::reserve(std::int64_t points, std::int64_t voxels, std::int64_t value_count) {
  SIGHTLINE_TRY(grow(coords, 3 * voxels * sizeof(std::int32_t)));
  SIGHTLINE_TRY(grow(counts, voxels * sizeof(std::int32_t)));
  SIGHTLINE_TRY(grow(point_voxels, points * sizeof(std::int32_t)));
  return grow(values, value_count * sizeof(float));
}

VoxelAssignment DeviceArrays::view(std::int64_t points, std::int64_t voxels) const {
  return {voxels,
          coords.view(DataType::kInt32, {voxels, 3}),
          counts.view(DataType::kInt32, {voxels}),
          point_voxels.view(DataType::kInt32, {points}),
          {}};
}

DeviceAssigner::DeviceAssigner(const VoxelOptions& options, const VoxelGrid& grid,
                               const Context& context)
    : options_(options),
      grid_(grid),
      arrays_(context),
      kernel_(backend_of(context).voxels()->make_voxelizer(
          {grid, point_cap(options),
           static_cast<std::int32_t>(most_voxels(options, grid, kMaxPoints))})),
      cloud_(context) {}

Status DeviceAssigner::reserve(std::int64_t points) {
  const std::int64_t voxels = most_voxels(options_, grid_, points);
  SIGHTLINE_TRY(kernel_->reserve(points, voxels));
  SIGHTLINE_TRY(arrays_.reserve(points, voxels, 0));
  SIGHTLINE_TRY(cloud_.reserve(CloudRoom(points).reserved_bytes()));
  room_ = CloudRoom(points);
  return {};
}

Result<VoxelAssignment> DeviceAssigner::run(PointsView points, DeviceArrays& arrays) {
  Result<VoxelAssignment> assignment = assign(points, arrays);
  if (!assignment.ok() || assignment->voxel_count == 0) return assignment;
  const std::int64_t voxels = assignment->voxel_count;
  SIGHTLINE_TRY(grow(arrays.values, value_count(points, voxels) * sizeof(float)));
  SIGHTLINE_TRY(write_values(points, voxels, static_cast<float*>(arrays.values.data())));
  return assignment;
}

Status DeviceAssigner::gather(PointsView points, std::int64_t voxels, const TensorView& values) {
  const std::int64_t used = voxels == 0 ? 0 : value_count(points, voxels);
  if (used > 0 && points.device == Device{}) {
    SIGHTLINE_TRY(enqueue_upload(points));
    SIGHTLINE_TRY(backend_of(context()).synchronize());
  }
  return write_output(context(), values, used, arrays_.values,
                      [&](float* first) { return write_values(points, voxels, first); });
}

Result<VoxelAssignment> DeviceAssigner::assign(PointsView& points, DeviceArrays& arrays) {
  if (points.count == 0) return arrays.view(0, 0);
  SIGHTLINE_TRY(arrays.reserve(points.count, most_voxels(options_, grid_, points.count), 0));
  if (points.device == Device{}) SIGHTLINE_TRY(enqueue_upload(points));
  const Result<VoxelTally> tally = kernel_->assign(
      points, {integers(arrays.coords), integers(arrays.counts), integers(arrays.point_voxels)});
  SIGHTLINE_TRY(tally.status());
  VoxelAssignment assignment = arrays.view(points.count, tally->voxels);
  assignment.dropped = {tally->non_finite, tally->off_grid - tally->non_finite,
                        tally->over_max_voxels, tally->over_max_points};
  return assignment;
}

Status DeviceAssigner::enqueue_upload(PointsView& points) {
  SIGHTLINE_TRY(grow(cloud_, room_.bytes_for(points)));
  SIGHTLINE_TRY(
      backend_of(context()).voxels()->upload(cloud_.data(), points.data, bytes_of(points)));
  points.data = cloud_.data();
  points.device = context().device();
  return {};
}

std::int64_t DeviceAssigner::value_count(const PointsView& points, std::int64_t voxels) const {
  return element_count(values_shape(options_, voxels, points.field_count));
}

Status DeviceAssigner::write_values(const PointsView& points, std::int64_t voxels, float* values) {
  if (options_.form == VoxelForm::kDynamic) return {};
  return options_.form == VoxelForm::kPadded ? kernel_->gather_padded(points, voxels, values)
                                             : kernel_->gather_means(points, voxels, values);
}

}  // namespace sightline
