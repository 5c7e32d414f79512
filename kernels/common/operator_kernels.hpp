// What a back end provides for the tensor operators.
#pragma once

#include <cstddef>

#include "kernels/common/operation.hpp"
#include "sightline/ops.hpp"
#include "sightline/status.hpp"

namespace sightline {

struct KernelChoice {
  ops::Placement placement = ops::Placement::kDevice;
  std::size_t workspace_bytes = 0;
};

/// Any number of threads may call both functions at once.
class OperatorKernels {
 public:
  virtual ~OperatorKernels() = default;

  /// How this back end would run `operation`. It allocates nothing and leaves the stream alone.
  virtual Result<KernelChoice> choose(const Operation& operation) const = 0;

  /// Enqueues an operation that is not empty, the CPU fallback included. `choice` is what choose()
  /// gave, and `workspace` has that many bytes. An input is either apart from the output or, for
  /// floor and select, the very same elements.
  virtual Status run(const Operation& operation, const KernelChoice& choice,
                     const OperandData& data, void* workspace) = 0;
};

}  // namespace sightline
