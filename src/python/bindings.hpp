// What the parts of the extension module share. The Python layer checks shapes and types, and
// hands over CudaArrays, or NumPy arrays that are aligned and in native byte order.
#pragma once

#include <array>
#include <tuple>
#include <utility>

#include "python/arrays.hpp"
#include "python/devices.hpp"
#include "sightline/context.hpp"
#include "sightline/mask.hpp"
#include "sightline/nms.hpp"
#include "sightline/status.hpp"
#include "sightline/voxels.hpp"

namespace sightline::python {

/// A translation, and a quaternion as w, x, y, z.
using PoseArrays = std::tuple<std::array<double, 3>, std::array<double, 4>>;

inline Pose pose_of(const PoseArrays& arrays) { return {std::get<0>(arrays), std::get<1>(arrays)}; }

/// Raises the Python exception that stands for a failure.
void check(const Status& status);

template <class T>
T value_of(Result<T> result) {
  check(result.status());
  return *std::move(result);
}

/// Runs `work`, which returns a Status, with the GIL released.
template <class Work>
void run_without_gil(const Work& work) {
  check([&] {
    const nb::gil_scoped_release released;
    return work();
  }());
}

/// call_staged, without the GIL.
template <class Call, class... Inputs>
void run_on_device(const Context& context, const Call& call, const TensorView& out,
                   const Inputs&... inputs) {
  run_without_gil([&] { return call_staged(context, call, out, inputs...); });
}

/// What a Python thread keeps from call to call, so that calls start no threads and find their
/// working memory ready.
struct Workspace {
  Context context;
  Nms nms;
  NmsResult result;
  std::optional<Voxelizer> voxelizer;
  std::optional<MaskKernel> mask_kernel;
  /// What `mask_kernel` was made for.
  SuppressionRule mask_rule;
};

/// The calling thread's. It keeps those of its last few targets and thread counts.
Workspace& workspace_for(const Target& target, int threads);

void bind_cuda(nb::module_& module);
void bind_nms(nb::module_& module);
void bind_ops(nb::module_& module);
void bind_voxels(nb::module_& module);
void bind_conversions(nb::module_& module);
void bind_pipeline(nb::module_& module);
void bind_io(nb::module_& module);

}  // namespace sightline::python
