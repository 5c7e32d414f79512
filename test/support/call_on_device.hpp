// Running a call that takes device views on a test's host arrays.
#pragma once

#include <array>
#include <tuple>

#include "backends/transfers.hpp"
#include "core/errors.hpp"

namespace sightline::test {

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

}  // namespace sightline::test
