// The parts of a Plan that only the library sees.
#pragma once

#include <new>
#include <type_traits>

#include "kernels/common/operator_kernels.hpp"
#include "sightline/ops.hpp"

namespace sightline::ops {

struct Plan::State {
  Operation operation;
  KernelChoice choice;
};

struct PlanAccess {
  template <class SomePlan>
  static SomePlan make(const Context& context, const Operation& operation,
                       const KernelChoice& choice) {
    return SomePlan(context, {operation, choice});
  }

  static const Context& context(const Plan& plan) { return plan.context_; }

  static const auto& state(const Plan& plan) {
    static_assert(std::is_trivially_copyable_v<Plan::State> && alignof(Plan::State) <= 8 &&
                  sizeof(Plan::State) <= sizeof(plan.state_));
    return *std::launder(reinterpret_cast<const Plan::State*>(plan.state_.data()));
  }
};

}  // namespace sightline::ops
