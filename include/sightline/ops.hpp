// Four tensor operators: floor, max, select and upsample_nearest3d.
//
// Each has two forms. plan_NAME() checks the operands' layouts and picks a kernel, and the plan
// then runs on any data of those layouts. NAME() does both in one call. Planning never reads a
// view's `data`, which may be null, and neither planning nor running allocates.
//
// Operands live on the context's device and may have any strides, but no two elements of an output
// may share an address. An output may not overlap an input, unless the operator works in place and
// both name the same elements in the same order. If an operand is empty, nothing is written.
//
// Work is enqueued on the context's stream; on the CPU it is done on return. docs/ascend.md says
// where that back end waits or allocates.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <type_traits>

#include "sightline/context.hpp"
#include "sightline/export.hpp"
#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace sightline::ops {

/// Scratch memory on the context's device, aligned to 64 and apart from the operands. It belongs
/// to one run until that run has finished.
struct Workspace {
  void* data = nullptr;
  std::size_t bytes = 0;
};

/// Where a plan computes.
enum class Placement {
  kDevice,       ///< On the context's device, which for the CPU back end is the CPU.
  kCpuFallback,  ///< The device lacks the kernel, so the back end copies to the host and back.
};

/// The address of an operand's element with all indices 0. Pass any pointer: unless it is a void
/// pointer, run() also checks its element type against the plan.
template <class Void>
struct DataPointer {
  DataPointer(Void* first) : data(first) {}
  template <class T,
            class = std::enable_if_t<!std::is_void_v<T> && std::is_convertible_v<T*, Void*>>>
  DataPointer(T* first) : data(first), type(data_type_of<T>()) {}

  Void* data;
  std::optional<DataType> type;
};

using Input = DataPointer<const void>;
using Output = DataPointer<void>;

/// What all plans share. A plan is a value that never changes and keeps its context alive. Any
/// number of threads may run it at once, each with its own output and workspace.
class Plan {
 public:
  /// The least workspace that run() accepts. It is 0 if an operand is empty.
  SIGHTLINE_API std::size_t workspace_bytes() const;
  SIGHTLINE_API Placement placement() const;

 protected:
  struct State;
  Plan(Context context, const State& state);
  Plan(const Plan&) = default;
  Plan& operator=(const Plan&) = default;
  ~Plan() = default;

 private:
  friend struct PlanAccess;
  Context context_;
  alignas(8) std::array<std::byte, 1024> state_;  // In place, so that planning does not allocate.
};

/// A planned floor, max or upsample_nearest3d.
class UnaryPlan : public Plan {
 public:
  /// Refuses null, misaligned and overlapping operands and too small a workspace, and then has
  /// written nothing.
  SIGHTLINE_API Status run(Input input, Output output, Workspace workspace = {}) const;

 private:
  friend struct PlanAccess;
  using Plan::Plan;
};

/// A planned select.
class SelectPlan : public Plan {
 public:
  /// Checks its arguments as UnaryPlan::run() does.
  SIGHTLINE_API Status run(Input condition, Input a, Input b, Output output,
                           Workspace workspace = {}) const;

 private:
  friend struct PlanAccess;
  using Plan::Plan;
};

/// Rounds down, for any type but bool; also in place. The output has the input's type and shape.
/// Integers, NaN, infinities and -0 pass through.
SIGHTLINE_API Result<UnaryPlan> plan_floor(const ConstTensorView& input, const TensorView& output,
                                           const Context& context = {});

/// The largest of all elements. Any NaN gives NaN, and +0 beats -0. The output has one element, of
/// any type: a float rounds to nearest; an integer saturates, rounds toward zero and takes NaN as
/// 0; a bool is true for anything but zero.
SIGHTLINE_API Result<UnaryPlan> plan_max(const ConstTensorView& input, const TensorView& output,
                                         const Context& context = {});

/// `condition ? a : b`; also in place. The three broadcast by NumPy's rules to exactly the output's
/// shape. The condition is bool or uint8; a, b and the output share any one type.
SIGHTLINE_API Result<SelectPlan> plan_select(const ConstTensorView& condition,
                                             const ConstTensorView& a, const ConstTensorView& b,
                                             const TensorView& output, const Context& context = {});

struct UpsampleOptions {
  /// Output size over input size along D, H and W: finite and positive. They need not agree with
  /// the shapes, from which they are taken if not given.
  std::optional<std::array<double, 3>> scales;
};

/// Resizes [N, C, D, H, W] to the output's positive D, H and W, larger or smaller, for uint8 and
/// the float types. Along each axis, in float32, source = min(floor(index * r), size_in - 1), where
/// r is 1 / scale (divided in float64) or else size_in / size_out.
SIGHTLINE_API Result<UnaryPlan> plan_upsample_nearest3d(const ConstTensorView& input,
                                                        const TensorView& output,
                                                        const UpsampleOptions& options = {},
                                                        const Context& context = {});

// Plan and run in one call. Only if the kernel needs a workspace, which no CPU kernel does, do
// these allocate one and wait for the stream.
SIGHTLINE_API Status floor(const ConstTensorView& input, const TensorView& output,
                           const Context& context = {});
SIGHTLINE_API Status max(const ConstTensorView& input, const TensorView& output,
                         const Context& context = {});
SIGHTLINE_API Status select(const ConstTensorView& condition, const ConstTensorView& a,
                            const ConstTensorView& b, const TensorView& output,
                            const Context& context = {});
SIGHTLINE_API Status upsample_nearest3d(const ConstTensorView& input, const TensorView& output,
                                        const UpsampleOptions& options = {},
                                        const Context& context = {});

}  // namespace sightline::ops
