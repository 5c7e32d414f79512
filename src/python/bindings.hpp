// What the parts of the extension module share. The Python layer checks shapes and types, and
// hands over CudaArrays, or NumPy arrays that are aligned and in native byte order.
#pragma once

#include <optional>

#include "python/arguments.hpp"
#include "python/arrays.hpp"
#include "python/devices.hpp"
#include "python/interpreter.hpp"
#include "python/tables.hpp"
#include "sightline/context.hpp"
#include "sightline/mask.hpp"
#include "sightline/nms.hpp"
#include "sightline/status.hpp"
#include "sightline/voxels.hpp"

namespace sightline::python {

/// What a Python thread keeps from call to call, so that calls start no threads and find their
/// working memory ready.
struct Workspace {
  Context context;
  Nms nms;
  NmsResult result;
  /// The arguments that gave `nms` its options.
  ScalarArguments nms_arguments;
  std::optional<Voxelizer> voxelizer;
  std::optional<MaskKernel> mask_kernel;
  /// What `mask_kernel` was made for.
  SuppressionRule mask_rule;
};

/// The calling thread's. It keeps those of its last few targets and thread counts.
Workspace& workspace_for(const Target& target, int threads);
/// The same for a user's arguments.
inline Workspace& workspace_for(nb::handle target, nb::handle threads) {
  return workspace_for(target_of(target), argument<int>(threads, "threads"));
}

void bind_cuda(nb::module_& module);
void bind_origin(nb::module_& module);
void bind_nms(nb::module_& module);
void bind_points_in_boxes(nb::module_& module);
void bind_ops(nb::module_& module);
void bind_voxels(nb::module_& module);
void bind_conversions(nb::module_& module);
void bind_config(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_review(nb::module_& module);
void bind_pipeline(nb::module_& module);
void bind_clouds(nb::module_& module);
void bind_check(nb::module_& module);
void bind_tuning(nb::module_& module);

}  // namespace sightline::python
