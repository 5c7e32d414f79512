#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <tuple>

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
      held_ = std::make_unique<Workspace>(
          Workspace{context, value_of(Nms::create({}, context)), {}, {}});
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

Workspace& workspace_for(std::string_view backend, int threads) {
  thread_local WorkspaceHolder holder;
  return holder.get(backend, threads);
}

}  // namespace sightline::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature
NB_MODULE(_core, module) {
  sightline::python::import_numpy();
  module.def("version", &sightline::version);
  module.def("available_backends", &sightline::available_backends,
             "The names of the back ends in this build.");
  module.def("cpu_instruction_set", &sightline::cpu_instruction_set,
             "The vector instructions that the CPU kernels use on this machine.");
  sightline::python::bind_nms(module);
  sightline::python::bind_ops(module);
  sightline::python::bind_voxels(module);
  sightline::python::bind_conversions(module);
  sightline::python::bind_pipeline(module);
}
