// Moving strided views between the host and a device. A view moves as the whole span of memory that
// it reaches over, so it keeps its strides.
#pragma once

#include <cstddef>

#include "core/errors.hpp"
#include "core/scratch.hpp"
#include "sightline/device_buffer.hpp"

namespace sightline {

/// If `view` is on the context's device, copies it into `memory` and points it there.
Status bring_to_host(const Context& context, ConstTensorView& view, Scratch<std::byte>& memory);

/// A host view's copy on a device.
struct DeviceCopy {
  static Result<DeviceCopy> of(const ConstTensorView& host, const Context& context);
  /// `host` is the view that this was made from.
  Status copy_back(const TensorView& host) const;

  DeviceBuffer memory;
  TensorView view;
};

}  // namespace sightline
