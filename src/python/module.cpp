#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <pthread.h>

#include <algorithm>
#include <memory>
#include <tuple>
#include <vector>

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

/// Between the import and this process. Asking for the process id would cost each call more.
int forks = 0;

class WorkspaceHolder {
 public:
  ~WorkspaceHolder() { abandon_if_forked(); }

  Workspace& get(const Target& target, int threads) {
    abandon_if_forked();
    auto found = std::find_if(held_.begin(), held_.end(), [&](const auto& held) {
      return target.is_served_by(held->context) && held->context.threads() == threads;
    });
    if (found == held_.end()) found = add(target, threads);
    std::rotate(held_.begin(), found, found + 1);
    return *held_.front();
  }

 private:
  /// Replacing one frees device memory, which waits for the whole GPU.
  static constexpr std::size_t kMostHeld = 8;
  using Held = std::vector<std::unique_ptr<Workspace>>;

  Held::iterator add(const Target& target, int threads) {
    const Context context = value_of(target.make_context(threads));
    auto made = std::make_unique<Workspace>(
        Workspace{context, value_of(Nms::create({}, context)), {}, {}, {}, {}});
    // One pool of threads is enough.
    const auto pool = std::find_if(held_.begin(), held_.end(),
                                   [](const auto& held) { return held->context.threads() > 1; });
    if (threads > 1 && pool != held_.end()) held_.erase(pool);
    if (held_.size() == kMostHeld) held_.pop_back();
    return held_.insert(held_.end(), std::move(made));
  }

  /// A forked child, such as a DataLoader worker, has none of the pool's threads and no access to
  /// the GPU: it can neither use them nor wait for them.
  void abandon_if_forked() {
    if (forks_seen_ == forks) return;
    forks_seen_ = forks;
    for (auto& held : held_) {
      if (held->context.threads() > 1 || is_cuda(held->context)) std::ignore = held.release();
    }
    held_.clear();
  }

  Held held_;
  int forks_seen_ = forks;
};

}  // namespace

void check(const Status& status) {
  if (status.ok()) return;
  PyErr_Format(exception_for(status.code()), "%s", status.message().c_str());
  throw nb::python_error();
}

Workspace& workspace_for(const Target& target, int threads) {
  thread_local WorkspaceHolder holder;
  return holder.get(target, threads);
}

}  // namespace sightline::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature
NB_MODULE(_core, module) {
  sightline::python::import_numpy();
  pthread_atfork(nullptr, nullptr, [] { ++sightline::python::forks; });
  module.def("version", &sightline::version);
  module.def("available_backends", &sightline::available_backends,
             "The names of the back ends in this build.");
  module.def("cpu_instruction_set", &sightline::cpu_instruction_set,
             "The vector instructions that the CPU kernels use on this machine.");
  sightline::python::bind_cuda(module);
  sightline::python::bind_nms(module);
  sightline::python::bind_ops(module);
  sightline::python::bind_voxels(module);
  sightline::python::bind_conversions(module);
  sightline::python::bind_pipeline(module);
  sightline::python::bind_io(module);
}
