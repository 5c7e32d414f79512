#include "python/dlpack.hpp"

#include <nanobind/ndarray.h>

#include <vector>

namespace sightline::python {
namespace {

nb::dlpack::dtype dlpack_type(DataType type) {
  using Code = nb::dlpack::dtype_code;
  const Code code = type == DataType::kBool       ? Code::Bool
                    : type <= DataType::kInt64    ? Code::Int
                    : type <= DataType::kUint64   ? Code::UInt
                    : type == DataType::kBFloat16 ? Code::Bfloat
                                                  : Code::Float;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

DataType type_of(nb::dlpack::dtype given) {
  for (int index = 0; index < kDataTypes; ++index) {
    if (dlpack_type(static_cast<DataType>(index)) == given) return static_cast<DataType>(index);
  }
  throw nb::type_error("expected real numbers of up to 64 bits");
}

Device device_of(nb::dlpack::device device) {
  switch (device.device_type) {
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      return {DeviceKind::kCuda, device.device_id};
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
      return {};
    default:
      throw nb::type_error("expected a tensor on the host or on a CUDA device");
  }
}

}  // namespace

TensorView dlpack_view(nb::handle capsule) {
  const auto* tensor =
      static_cast<const nb::dlpack::dltensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
  if (tensor == nullptr) throw nb::python_error();
  TensorView view(static_cast<char*>(tensor->data) + tensor->byte_offset, type_of(tensor->dtype),
                  {}, {}, device_of(tensor->device));
  for (int axis = 0; axis < tensor->ndim; ++axis) {
    view.shape.push_back(tensor->shape[axis]);
    if (tensor->strides != nullptr) view.strides.push_back(tensor->strides[axis]);
  }
  if (tensor->strides == nullptr) view.strides = contiguous_strides(view.shape);
  return view;
}

nb::object export_dlpack(const TensorView& view, nb::handle owner) {
  const std::vector<std::size_t> shape(view.shape.begin(), view.shape.end());
  return nb::cast(nb::ndarray<nb::array_api>(view.data, shape.size(), shape.data(), owner,
                                             view.strides.begin(), dlpack_type(view.type),
                                             nb::device::cuda::value, view.device.index),
                  nb::rv_policy::reference);
}

}  // namespace sightline::python
