// The operators as single calls: plan, then run.
#include "core/errors.hpp"
#include "sightline/device_buffer.hpp"
#include "sightline/ops.hpp"

namespace sightline::ops {
namespace {

template <class SomePlan, class... Views>
Status run_once(const Result<SomePlan>& plan, const Context& context, const Views&... views) {
  return catch_out_of_memory([&] {
    if (!plan.ok()) return plan.status();
    if (plan->workspace_bytes() == 0) return plan->run(views.data...);
    DeviceBuffer workspace(context);
    SIGHTLINE_TRY(workspace.reserve(plan->workspace_bytes()));
    const Status enqueued = plan->run(views.data..., {workspace.data(), workspace.capacity()});
    // Even a run that failed may have left work on the stream that uses the workspace.
    const Status finished = context.synchronize();
    return enqueued.ok() ? finished : enqueued;
  });
}

}  // namespace

Status floor(const ConstTensorView& input, const TensorView& output, const Context& context) {
  return run_once(plan_floor(input, output, context), context, input, output);
}

Status max(const ConstTensorView& input, const TensorView& output, const Context& context) {
  return run_once(plan_max(input, output, context), context, input, output);
}

Status select(const ConstTensorView& condition, const ConstTensorView& a, const ConstTensorView& b,
              const TensorView& output, const Context& context) {
  return run_once(plan_select(condition, a, b, output, context), context, condition, a, b, output);
}

Status upsample_nearest3d(const ConstTensorView& input, const TensorView& output,
                          const UpsampleOptions& options, const Context& context) {
  return run_once(plan_upsample_nearest3d(input, output, options, context), context, input, output);
}

}  // namespace sightline::ops
