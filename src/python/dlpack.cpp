#include "python/dlpack.hpp"

#include <nanobind/ndarray.h>

namespace sightline::python {
namespace {

DataType type_of(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  const auto is = [&](Code code, int bits) {
    return type.code == static_cast<std::uint8_t>(code) && type.bits == bits && type.lanes == 1;
  };
  if (is(Code::Float, 32)) return DataType::kFloat32;
  if (is(Code::Float, 16)) return DataType::kFloat16;
  if (is(Code::Bfloat, 16)) return DataType::kBFloat16;
  if (is(Code::Int, 8)) return DataType::kInt8;
  if (is(Code::UInt, 8)) return DataType::kUint8;
  throw nb::type_error("DLPack: expected float32, float16, bfloat16, int8 or uint8");
}

Device device_of(nb::dlpack::device device) {
  if (device.device_type == nb::device::cuda::value) return {DeviceKind::kCuda, device.device_id};
  if (device.device_type == nb::device::cpu::value ||
      device.device_type == nb::device::cuda_host::value) {
    return {};
  }
  throw nb::type_error("DLPack: expected a tensor on the host or on a CUDA device");
}

}  // namespace

ConstTensorView dlpack_view(nb::handle capsule) {
  const auto* tensor =
      static_cast<const nb::dlpack::dltensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
  if (tensor == nullptr) throw nb::python_error();
  ConstTensorView view(static_cast<const char*>(tensor->data) + tensor->byte_offset,
                       type_of(tensor->dtype), {}, {}, device_of(tensor->device));
  for (int axis = 0; axis < tensor->ndim; ++axis) {
    view.shape.push_back(tensor->shape[axis]);
    if (tensor->strides != nullptr) view.strides.push_back(tensor->strides[axis]);
  }
  if (tensor->strides == nullptr) view.strides = contiguous_strides(view.shape);
  return view;
}

}  // namespace sightline::python
