#include "backends/transfers.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "backends/context_access.hpp"

namespace sightline {
namespace {

struct Span {
  /// From the view's data pointer to its lowest element: 0 or less.
  std::int64_t begin = 0;
  std::int64_t bytes = 0;
};

/// Empty for a view that is empty or malformed, which is left for its user to refuse.
Span span_of(const ConstTensorView& view) {
  if (view.data == nullptr || view.shape.too_long() || view.shape.rank() != view.strides.rank())
    return {};
  const auto element = static_cast<std::int64_t>(size_of(view.type));
  Span span{0, element};
  for (int axis = 0; axis < view.shape.rank(); ++axis) {
    std::int64_t reach = 0;
    if (view.shape[axis] < 1 ||
        __builtin_mul_overflow(view.shape[axis] - 1, view.strides[axis], &reach) ||
        reach < -(INT64_MAX >> 8) || reach > INT64_MAX >> 8) {
      return {};
    }
    span.begin += std::min<std::int64_t>(reach, 0) * element;
    span.bytes += std::abs(reach) * element;
  }
  return span;
}

}  // namespace

Status bring_to_host(const Context& context, ConstTensorView& view, Scratch<std::byte>& memory) {
  const Span span = span_of(view);
  if (view.device == Device{} || view.device != context.device() || span.bytes == 0) return {};
  return catch_out_of_memory([&] {
    memory.reserve(span.bytes);
    SIGHTLINE_TRY(backend_of(context).copy_to_host(
        memory.data(), static_cast<const std::byte*>(view.data) + span.begin, span.bytes));
    view.data = memory.data() - span.begin;
    view.device = {};
    return Status();
  });
}

Result<DeviceCopy> DeviceCopy::of(const ConstTensorView& host, const Context& context) {
  const Span span = span_of(host);
  DeviceBuffer memory(context);
  SIGHTLINE_TRY(memory.reserve(span.bytes));
  SIGHTLINE_TRY(
      memory.copy_from_host(static_cast<const std::byte*>(host.data) + span.begin, span.bytes));
  void* const first = static_cast<std::byte*>(memory.data()) - span.begin;
  return DeviceCopy{std::move(memory),
                    {first, host.type, host.shape, host.strides, context.device()}};
}

Status DeviceCopy::copy_back(const TensorView& host) const {
  const Span span = span_of(host);
  return memory.copy_to_host(static_cast<std::byte*>(host.data) + span.begin, span.bytes);
}

}  // namespace sightline
