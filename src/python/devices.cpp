#include "python/devices.hpp"

#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "backends/context_access.hpp"
#include "core/bits.hpp"
#include "python/bindings.hpp"
#include "sightline/ops.hpp"

namespace sightline::python {
namespace {

/// The bytes that a host view reaches over.
struct Extent {
  explicit Extent(const TensorView& view)
      : begin(static_cast<std::uint8_t*>(view.data)), end(begin) {
    if (element_count(view.shape) == 0) return;
    const auto element = static_cast<std::int64_t>(size_of(view.type));
    end += element;
    for (int axis = 0; axis < view.shape.rank(); ++axis) {
      const std::int64_t reach = (view.shape[axis] - 1) * view.strides[axis] * element;
      (reach < 0 ? begin : end) += reach;
    }
  }
  bool meets(const Extent& other) const { return begin < other.end && other.begin < end; }

  std::uint8_t* begin;
  std::uint8_t* end;
};

/// Floor passes integers through, so it copies any bits.
Status copy_bits(ConstTensorView from, TensorView to, const Context& context) {
  constexpr DataType kByHalfSize[] = {DataType::kUint8, DataType::kInt16, DataType::kInt32,
                                      DataType::kInt32, DataType::kInt64};
  from.type = to.type = kByHalfSize[size_of(to.type) / 2];
  return ops::floor(from, to, context);
}

}  // namespace

Result<Context> Target::make_context(int threads) const {
  ContextOptions options;
  options.backend = backend;
  options.device_index = device_index;
  options.stream = bit_cast<void*>(stream);
  options.threads = threads;
  return Context::create(options);
}

bool Target::is_served_by(const Context& context) const {
  return context.backend_name() == backend &&
         (stream == 0 ||
          (context.device().index == device_index && context.stream() == bit_cast<void*>(stream)));
}

Status copy_elements(const ConstTensorView& from, const TensorView& to, const Context& context) {
  const std::size_t bytes = element_count(to.shape) * size_of(to.type);
  if (bytes == 0) return {};
  if (to.device != Device{}) {
    return from.device == Device{} ? backend_of(context).copy_to_device(to.data, from.data, bytes)
                                   : copy_bits(from, to, context);
  }
  if (from.device != Device{} && from.strides == to.strides)
    return backend_of(context).copy_to_host(to.data, from.data, bytes);
  ConstTensorView fetched = from;
  Scratch<std::byte> memory;
  SIGHTLINE_TRY(bring_to_host(context, fetched, memory));
  return copy_bits(fetched, to, Context());
}

Status Staging::stage(TensorView* views, std::size_t count, const Context& context) {
  const auto copy = [&](const TensorView& host) {
    Result<DeviceCopy> made = DeviceCopy::of(host, context);
    SIGHTLINE_TRY(made.status());
    copies_.push_back(*std::move(made));
    return Status();
  };
  if (views[0].device == Device{}) {
    const Extent output(views[0]);
    Extent shared = output;
    std::vector<TensorView*> sharers;
    std::size_t widest = 1;
    for (TensorView* view = views; view != views + count; ++view) {
      const Extent extent(*view);
      if (view->device != Device{} || !extent.meets(output)) continue;
      shared.begin = std::min(shared.begin, extent.begin);
      shared.end = std::max(shared.end, extent.end);
      widest = std::max<std::size_t>(widest, size_of(view->type));
      sharers.push_back(view);
    }
    // The copy starts aligned, so it must start where every sharer's type would be aligned.
    shared.begin -= bit_cast<std::uintptr_t>(shared.begin) % widest;
    host_output_ = TensorView(shared.begin, {shared.end - shared.begin});
    SIGHTLINE_TRY(copy(host_output_));
    for (TensorView* view : sharers) {
      view->data = static_cast<std::uint8_t*>(copies_[0].view.data) +
                   (static_cast<std::uint8_t*>(view->data) - shared.begin);
      view->device = context.device();
    }
  }
  for (TensorView* view = views; view != views + count; ++view) {
    if (view->device != Device{}) continue;
    SIGHTLINE_TRY(copy(*view));
    *view = copies_.back().view;
  }
  return {};
}

Status Staging::finish() const {
  return host_output_.data == nullptr ? Status() : copies_[0].copy_back(host_output_);
}

std::pair<nb::object, TensorView> Results::make(DataType type, const Dims& shape) const {
  if (allocate_.is_none()) return new_array(type, shape);
  nb::object array = allocate_(to_tuple(shape), to_string(type));
  TensorView view = nb::cast<const CudaArray&>(array).view;
  // DLPack gives an axis of one element any stride.
  view.strides = contiguous_strides(shape);
  return {std::move(array), view};
}

nb::object Results::copy(const ConstTensorView& values) const {
  if (allocate_.is_none() && values.device == Device{}) return copy_to_numpy(values);
  const auto made = make(values.type, values.shape);
  run_without_gil([&] { return copy_elements(values, made.second, context_); });
  return made.first;
}

}  // namespace sightline::python
