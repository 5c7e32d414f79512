#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string_view.h>

#include <tuple>

#include "python/bindings.hpp"
#include "sightline/pillars.hpp"
#include "sightline/voxels.hpp"

namespace sightline::python {
namespace {

/// The calling thread's, made anew when the options change.
Voxelizer& voxelizer_for(const VoxelOptions& options, Workspace& workspace) {
  const auto fields = [](const VoxelOptions& of) {
    return std::tie(of.range, of.voxel_size, of.max_points, of.max_voxels, of.form);
  };
  if (!workspace.voxelizer || fields(workspace.voxelizer->options()) != fields(options)) {
    workspace.voxelizer = value_of(Voxelizer::create(options, workspace.context));
  }
  return *workspace.voxelizer;
}

/// The values, or in the dynamic form each point's voxel; then coordinates and counts.
nb::tuple voxelize(const InputArray& rows, const std::array<float, 6>& range,
                   const std::array<float, 3>& voxel_size, int max_points, std::int64_t max_voxels,
                   VoxelForm form, std::string_view backend, int threads) {
  Voxelizer& voxelizer = voxelizer_for({range, voxel_size, max_points, max_voxels, form},
                                       workspace_for(backend, threads));
  const PointsView points = points_of(rows);
  VoxelAssignment assignment;
  run_without_gil([&] { return voxelizer.assign(points, assignment); });

  nb::object first;
  if (form == VoxelForm::kDynamic) {
    first = copy_to_numpy(assignment.point_voxels);
  } else {
    Dims shape{assignment.voxel_count};
    if (form == VoxelForm::kPadded) shape.push_back(max_points);
    shape.push_back(points.field_count);
    TensorView values;
    std::tie(first, values) = new_array(DataType::kFloat32, shape);
    run_without_gil([&] { return voxelizer.gather(points, values); });
  }
  return nb::make_tuple(first, copy_to_numpy(assignment.coords), copy_to_numpy(assignment.counts));
}

PillarScatter make_scatter(const std::array<float, 6>& range,
                           const std::array<float, 3>& voxel_size, int channels) {
  VoxelOptions grid;
  grid.range = range;
  grid.voxel_size = voxel_size;
  return value_of(PillarScatter::create(grid, channels));
}

/// A view of the scatter's own canvas. The GIL is kept, since it guards the object.
nb::ndarray<nb::numpy, const float> scatter(PillarScatter& self, const InputArray& features,
                                            const InputArray& coords) {
  ConstTensorView canvas;
  check(self.run(view_of(features), view_of(coords), canvas));
  const auto size = [&](int axis) { return static_cast<std::size_t>(canvas.shape[axis]); };
  return {canvas.data, {size(0), size(1), size(2)}};
}

}  // namespace

void bind_voxels(nb::module_& module) {
  nb::enum_<VoxelForm>(module, "VoxelForm")
      .value("PADDED", VoxelForm::kPadded)
      .value("MEAN", VoxelForm::kMean)
      .value("DYNAMIC", VoxelForm::kDynamic);
  module.def("voxelize", &voxelize);
  nb::class_<PillarScatter>(module, "PillarScatter")
      .def("run", &scatter, nb::rv_policy::reference_internal);
  module.def("make_scatter", &make_scatter);
}

}  // namespace sightline::python
