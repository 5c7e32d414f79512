#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <memory>
#include <tuple>
#include <vector>

#include "python/bindings.hpp"

namespace sightline::python {
namespace {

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
        Workspace{context, value_of(Nms::create({}, context)), {}, {}, {}, {}, {}});
    // One pool of threads is enough.
    const auto pool = std::find_if(held_.begin(), held_.end(),
                                   [](const auto& held) { return held->context.threads() > 1; });
    if (threads > 1 && pool != held_.end()) held_.erase(pool);
    if (held_.size() == kMostHeld) held_.pop_back();
    return held_.insert(held_.end(), std::move(made));
  }

  void abandon_if_forked() {
    if (forks_seen_ == fork_count()) return;
    forks_seen_ = fork_count();
    for (auto& held : held_) {
      if (!survives_fork(held->context)) std::ignore = held.release();
    }
    held_.clear();
  }

  Held held_;
  int forks_seen_ = fork_count();
};

}  // namespace

Workspace& workspace_for(const Target& target, int threads) {
  thread_local WorkspaceHolder holder;
  return holder.get(target, threads);
}

}  // namespace sightline::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature
NB_MODULE(_core, module) {
  sightline::python::import_numpy();
  sightline::python::watch_interpreter();
  sightline::python::intern_column_names();
  module.def("version", &sightline::version);
  module.def("available_backends", &sightline::available_backends,
             "The names of the back ends in this build.");
  module.def("cpu_instruction_set", &sightline::cpu_instruction_set,
             "The vector instructions that the CPU kernels use on this machine.");
  sightline::python::bind_cuda(module);
  sightline::python::bind_origin(module);
  sightline::python::bind_nms(module);
  sightline::python::bind_points_in_boxes(module);
  sightline::python::bind_ops(module);
  sightline::python::bind_voxels(module);
  sightline::python::bind_conversions(module);
  sightline::python::bind_config(module);
  sightline::python::bind_tables(module);
  sightline::python::bind_review(module);
  sightline::python::bind_pipeline(module);
  sightline::python::bind_clouds(module);
  sightline::python::bind_check(module);
  sightline::python::bind_tuning(module);
}
