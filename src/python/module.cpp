#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <tuple>

#include "core/data_types.hpp"
#include "python/bindings.hpp"

namespace sightline::python {
namespace {

PyObject* exception_for(StatusCode code) {
  switch (code) {
    case StatusCode::kUnsupported:
      return PyExc_NotImplementedError;
    case StatusCode::kDeviceFailure:
      return PyExc_RuntimeError;
    case StatusCode::kOutOfMemory:
      return PyExc_MemoryError;
    case StatusCode::kIoFailure:
      return PyExc_OSError;
    default:
      return PyExc_ValueError;
  }
}

DataType type_of(nb::dlpack::dtype dtype) {
  using Code = nb::dlpack::dtype_code;
  const auto code_of = [](DataType type) {
    if (type == DataType::kBool) return Code::Bool;
    if (is_integer(type)) return type < DataType::kUint8 ? Code::Int : Code::UInt;
    return type == DataType::kBFloat16 ? Code::Bfloat : Code::Float;
  };
  for (int index = static_cast<int>(DataType::kFloat64); index >= 0; --index) {
    const auto type = static_cast<DataType>(index);
    if (Code{dtype.code} == code_of(type) && dtype.bits == 8 * size_of(type)) return type;
  }
  throw nb::type_error("the array's dtype is not a bool, integer or float of up to 64 bits");
}

template <class View, class Array>
View make_view(const Array& array) {
  View view;
  view.data = array.data();
  view.type = type_of(array.dtype());
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    view.shape.push_back(static_cast<std::int64_t>(array.shape(axis)));
    view.strides.push_back(array.stride(axis));
  }
  return view;
}

class WorkspaceHolder {
 public:
  ~WorkspaceHolder() { abandon_if_forked(); }

  Workspace& get(std::string_view backend, int threads) {
    abandon_if_forked();
    if (!held_ || held_->context.backend_name() != backend || held_->context.threads() != threads) {
      ContextOptions options;
      options.backend = backend;
      options.threads = threads;
      const Context context = value_of(Context::create(options));
      held_ =
          std::make_unique<Workspace>(Workspace{context, value_of(Nms::create({}, context)), {}});
      process_ = getpid();
    }
    return *held_;
  }

 private:
  /// A forked child, such as a DataLoader worker, has none of the pool's threads: it can neither
  /// use them nor wait for them to end.
  void abandon_if_forked() {
    if (held_ && held_->context.threads() > 1 && process_ != getpid())
      std::ignore = held_.release();
  }

  std::unique_ptr<Workspace> held_;
  pid_t process_ = 0;
};

}  // namespace

void check(const Status& status) {
  if (status.ok()) return;
  PyErr_Format(exception_for(status.code()), "%s", status.message().c_str());
  throw nb::python_error();
}

ConstTensorView view_of(const InputArray& array) { return make_view<ConstTensorView>(array); }
ConstTensorView view_of(const std::optional<InputArray>& array) {
  return array ? view_of(*array) : ConstTensorView();
}
TensorView view_of(const OutputArray& array) { return make_view<TensorView>(array); }

BoxesView boxes_of(const InputArray& rows) {
  ConstTensorView transposed = view_of(rows);
  std::swap(transposed.shape[0], transposed.shape[1]);
  std::swap(transposed.strides[0], transposed.strides[1]);
  return value_of(BoxesView::from_tensor(transposed));
}

PointsView points_of(const InputArray& rows) {
  const ConstTensorView table = view_of(rows);
  const auto bytes = static_cast<std::int64_t>(size_of(table.type));
  const std::int64_t values = table.shape[1];
  // NumPy gives an axis of one element any stride.
  const std::int64_t step = table.shape[0] > 1 ? table.strides[0] : values;
  PointsView points{table.data, table.shape[0], step * bytes, {}, static_cast<int>(values), {}};
  for (int field = 0; field < kMaxPointFields; ++field)
    points.fields[field] = {field * bytes, table.type};
  return points;
}

CandidatesView candidates_of(const CandidateArrays& arrays) {
  const auto& [boxes, scores, labels] = arrays;
  return {boxes_of(boxes), view_of(scores), view_of(labels)};
}

Workspace& workspace_for(std::string_view backend, int threads) {
  thread_local WorkspaceHolder holder;
  return holder.get(backend, threads);
}

}  // namespace sightline::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature
NB_MODULE(_core, module) {
  module.def("version", &sightline::version);
  module.def("available_backends", &sightline::available_backends,
             "The names of the back ends in this build.");
  module.def("cpu_instruction_set", &sightline::cpu_instruction_set,
             "The vector instructions that the CPU kernels use on this machine.");
  sightline::python::bind_nms(module);
  sightline::python::bind_pipeline(module);
}
