// Moving strided views between the host and a device. A view moves as the whole span of memory that
// it reaches over, so it keeps its strides.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>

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

/// Calls call(out, inputs...) with copies of these host views on the context's device, and copies
/// the output back. If that device is the host, nothing is copied.
template <class Call, class... Inputs>
Status call_on_device(const Context& context, const Call& call, const TensorView& out,
                      const Inputs&... inputs) {
  if (context.device() == Device{}) return call(out, inputs...);
  const std::array copies{DeviceCopy::of(out, context), DeviceCopy::of(inputs, context)...};
  for (const Result<DeviceCopy>& copy : copies) SIGHTLINE_TRY(copy.status());
  SIGHTLINE_TRY(std::apply([&](const auto&... copy) { return call(copy->view...); }, copies));
  return copies[0]->copy_back(out);
}

}  // namespace sightline
