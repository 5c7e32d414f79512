// The host orders and prepares boxes for the grid and the mask, so it fetches those on a device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "core/scratch.hpp"
#include "kernels/common/pair_kernels.hpp"
#include "sightline/boxes.hpp"
#include "sightline/context.hpp"

namespace sightline {

class BoxFetcher {
 public:
  /// May throw std::bad_alloc.
  Status reserve(const Context& context, std::int64_t boxes);

  /// The views are checked and have room; the scores may be unset. Those on the context's device
  /// then point at copies, which last until the next call. Fails if a fetched label is no int32.
  Status fetch(std::string_view operation, const Context& context, CandidatesView& candidates);

 private:
  Status copy_spans(const Context& context, CandidatesView& candidates);

  /// Null unless the back end has PairKernels.
  std::unique_ptr<FetchKernel> kernel_;
  Scratch<std::byte> boxes_, scores_, labels_;
};

}  // namespace sightline
