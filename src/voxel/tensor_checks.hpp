// Checks of the tensors that callers hand to the voxel and pillar stages.
#pragma once

#include <cstdint>
#include <string_view>

#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

/// Row-major without gaps. The stride of an axis of one element means nothing.
bool is_dense(const ConstTensorView& view);

/// Fails unless the view has this type and shape and lies on the host or `device`. `name` starts
/// the message, such as "scatter: coords".
Status check_tensor(std::string_view name, const ConstTensorView& view, DataType type,
                    const Dims& shape, Device device = {});

/// Fails unless the view is dense float32 of this shape, or of one with more rows, lies on the host
/// or `device`, and is clear of the `input_bytes` at `input`. On the host it zeroes the further
/// rows.
Status prepare_output(std::string_view name, const TensorView& view, Dims shape, const void* input,
                      std::int64_t input_bytes, Device device);

}  // namespace sightline
