// Tensors whose first axis counts frames.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sightline/tensor.hpp"

namespace sightline {

/// A batch of only this frame, which must be one of the view's.
inline ConstTensorView frame_in_batch(ConstTensorView view, std::int64_t frame) {
  const auto element_bytes = static_cast<std::int64_t>(size_of(view.type));
  view.data = static_cast<const std::byte*>(view.data) + frame * view.strides[0] * element_bytes;
  view.shape[0] = 1;
  return view;
}

}  // namespace sightline
