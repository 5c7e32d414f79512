// Where a call runs, and how its operands get there and its results get back.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "backends/transfers.hpp"
#include "python/arrays.hpp"
#include "sightline/context.hpp"

namespace sightline::python {

/// DLPack's number for cudaStreamLegacy, which every producer can order its work before.
inline constexpr std::uintptr_t kLegacyStream = 1;

/// In Python: None for the CPU, a back end's name, or a CUDA device's index and stream.
struct Target {
  explicit Target(std::string_view name = "cpu")
      : backend(name), stream(name == "cuda" ? kLegacyStream : 0) {}

  Result<Context> make_context(int threads) const;
  bool is_served_by(const Context& context) const;

  std::string_view backend;
  int device_index = 0;
  std::uintptr_t stream;
};

inline bool is_cuda(const Context& context) { return context.device().kind == DeviceKind::kCuda; }

/// Copies elements of one size to a dense view of the same shape. One on the host that goes to the
/// device is dense too. Within the device, it only enqueues.
Status copy_elements(const ConstTensorView& from, const TensorView& to, const Context& context);

/// Puts an output and its inputs on a device. Host views that share memory with the output share
/// its copy too, so that an operator finds the overlaps that it would on the CPU.
class Staging {
 public:
  /// Points each host view at its copy. The output is first.
  Status stage(TensorView* views, std::size_t count, const Context& context);
  /// Brings back an output that came from the host.
  Status finish() const;

 private:
  std::vector<DeviceCopy> copies_;
  TensorView host_output_;
};

/// Calls call(out, inputs...) with views on the context's device. Only if all were there already
/// may its work be unfinished on return.
template <class Call, class... Inputs>
Status call_staged(const Context& context, const Call& call, const TensorView& out,
                   const Inputs&... inputs) {
  if (context.device() == Device{}) return call(out, inputs...);
  std::array views{out, TensorView(inputs)...};
  Staging staging;
  SIGHTLINE_TRY(staging.stage(views.data(), views.size(), context));
  SIGHTLINE_TRY(std::apply(call, views));
  return staging.finish();
}

/// Makes a call's new arrays: by `allocate(shape, dtype)`, which returns a CudaArray, or with NumPy
/// if that is None.
class Results {
 public:
  Results(const Context& context, nb::handle allocate) : context_(context), allocate_(allocate) {}

  /// Dense, and not initialised.
  std::pair<nb::object, TensorView> make(DataType type, const Dims& shape) const;
  /// `values` is dense, on the host or the context's device.
  nb::object copy(const ConstTensorView& values) const;

 private:
  const Context& context_;
  nb::handle allocate_;
};

}  // namespace sightline::python

namespace nanobind::detail {

template <>
struct type_caster<sightline::python::Target> {
  NB_TYPE_CASTER(sightline::python::Target, const_name("str | tuple[int, int] | None"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (source.is_none()) return true;
    if (isinstance<str>(source)) {
      Py_ssize_t size = 0;
      const char* name = PyUnicode_AsUTF8AndSize(source.ptr(), &size);
      if (name == nullptr) PyErr_Clear();
      if (name != nullptr) value = Value({name, static_cast<std::size_t>(size)});
      return name != nullptr;
    }
    value = Value("cuda");
    return isinstance<nanobind::tuple>(source) && PyTuple_GET_SIZE(source.ptr()) == 2 &&
           try_cast(handle(PyTuple_GET_ITEM(source.ptr(), 0)), value.device_index) &&
           try_cast(handle(PyTuple_GET_ITEM(source.ptr(), 1)), value.stream);
  }
};

}  // namespace nanobind::detail
