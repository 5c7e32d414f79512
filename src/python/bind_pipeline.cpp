#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <atomic>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "python/bindings.hpp"
#include "python/named_tensors.hpp"
#include "python/results.hpp"
#include "sightline/head_decoder.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::python {
namespace {

/// Each field's offset and type, if the rows are the bytes of records. Otherwise empty.
using Layout = std::vector<std::pair<std::int64_t, std::string>>;

Frame frame_of(const InputArray& points, const Layout& layout, std::optional<std::int64_t> stamp_ns,
               const std::optional<PoseArrays>& pose) {
  Frame frame(points_of(points));
  if (!layout.empty()) frame.points.field_count = static_cast<int>(layout.size());
  for (std::size_t field = 0; field < layout.size(); ++field)
    frame.points.fields.at(field) = {layout[field].first, type_named(layout[field].second)};
  frame.stamp_ns = stamp_ns;
  if (pose) frame.world_from_sensor = pose_of(*pose);
  return frame;
}

std::vector<std::string> tensor_names_of(const HeadConfig& head) {
  if (head.type == HeadType::kAnchor)
    return value_of(HeadDecoder::create(head.anchor, head)).tensor_names();
  if (head.type == HeadType::kCenter)
    return value_of(HeadDecoder::create(head.center, head)).tensor_names();
  return {};
}

Pipeline make_pipeline(const PipelineConfig& config, const Target& target) {
  return value_of(Pipeline::create(config, value_of(target.make_context(config.runtime.threads))));
}

/// A Python function as a Pipeline's network while this lives. The Pipeline keeps no reference to
/// it from frame to frame, as the garbage collector could not see one.
class CallableNetwork : public Network {
 public:
  CallableNetwork(Pipeline& pipeline, const TensorReader& reader, nb::handle function,
                  nb::handle allocate)
      : pipeline_(pipeline),
        reader_(reader),
        function_(function),
        results_(pipeline.context(), allocate) {
    if (!function.is_none())
      pipeline_.set_network(std::shared_ptr<Network>(std::shared_ptr<void>(), this));
  }
  CallableNetwork(const CallableNetwork&) = delete;
  CallableNetwork& operator=(const CallableNetwork&) = delete;
  ~CallableNetwork() override { pipeline_.set_network(nullptr); }

  bool takes_host_input() const override { return !is_cuda(pipeline_.context()); }

  Status run(const PreparedFrame& input, const Context& /*context*/,
             HeadTensors& outputs) override {
    const nb::gil_scoped_acquire acquired;
    tensors_ = reader_.read(function_(to_python(input, pipeline_.config(), results_)));
    outputs = tensors_.views;
    return {};
  }

 private:
  Pipeline& pipeline_;
  const TensorReader& reader_;
  nb::handle function_;
  Results results_;
  NamedTensors tensors_;
};

/// A mutex for threads that have the GIL. None holds on to the GIL while it waits.
class Turns {
 public:
  void lock() {
    if (holder_.load(std::memory_order_relaxed) == std::this_thread::get_id())
      throw std::runtime_error("Pipeline: it is called from its own network, in mid-frame");
    if (!mutex_.try_lock()) {
      const nb::gil_scoped_release released;
      mutex_.lock();
    }
    holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }

  void unlock() {
    holder_.store({}, std::memory_order_relaxed);
    mutex_.unlock();
  }

 private:
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_{std::thread::id()};
};

/// Calls from several Python threads take turns. A turn lasts until its result is copied.
class SharedPipeline {
 public:
  SharedPipeline(const std::filesystem::path& path, const std::vector<std::string>& overrides,
                 nb::object adapt_tensor)
      : SharedPipeline(value_of(load_config(path, overrides)), {}, std::move(adapt_tensor)) {}

  /// A new one with the other's config, which runs elsewhere.
  SharedPipeline(const SharedPipeline& other, const Target& target)
      : SharedPipeline(other.config(), target, other.reader_.adapt()) {}

  const std::string& backend() const { return config().runtime.backend; }

  const std::vector<std::string>& classes() const { return config().classes; }
  const std::vector<std::string>& tensor_names() const { return reader_.names(); }
  int past_sweeps() const { return config().preprocess.past_sweeps; }

  /// What it takes to run the config's `network`, or None.
  nb::object network_settings() const {
    if (!config().network || !config().voxels) return nb::none();
    nb::dict settings;
    settings["encoder"] = config().network->encoder;
    settings["backbone"] = config().network->backbone;
    settings["model_dir"] = config().network->model_dir;
    settings["range"] = config().voxels->range;
    settings["voxel_size"] = config().voxels->voxel_size;
    settings["threads"] = config().runtime.threads;
    return std::move(settings);
  }

  nb::dict run_points(const InputArray& points, const Layout& layout,
                      std::optional<std::int64_t> stamp_ns, const std::optional<PoseArrays>& pose,
                      nb::handle network, nb::handle allocate) {
    const std::lock_guard turn(turns_);
    const CallableNetwork attached(pipeline_, reader_, network, allocate);
    return run(frame_of(points, layout, stamp_ns, pose));
  }

  nb::dict run_boxes(const CandidateArrays& arrays) {
    const std::lock_guard turn(turns_);
    return run(candidates_of(arrays));
  }

  /// The result, and the tensor that decides its kind.
  nb::tuple run_tensors(nb::handle mapping, const std::optional<Quantizations>& quantizations) {
    const NamedTensors tensors = read(mapping, quantizations);
    const std::lock_guard turn(turns_);
    return nb::make_tuple(run(tensors.views), tensors.first);
  }

  nb::tuple run_batch(nb::handle mapping, const std::optional<Quantizations>& quantizations) {
    const NamedTensors tensors = read(mapping, quantizations);
    const std::lock_guard turn(turns_);
    run_without_gil([&] { return pipeline_.run_batch(tensors.views, batch_); });
    nb::list results;
    for (const Detections& detections : batch_) results.append(to_python(detections));
    return nb::make_tuple(results, tensors.first);
  }

  nb::dict prepare(const InputArray& points, const Layout& layout,
                   std::optional<std::int64_t> stamp_ns, const std::optional<PoseArrays>& pose,
                   nb::handle allocate) {
    const Frame frame = frame_of(points, layout, stamp_ns, pose);
    const std::lock_guard turn(turns_);
    run_without_gil([&] { return pipeline_.prepare(frame); });
    return to_python(pipeline_.prepared(), config(), Results(pipeline_.context(), allocate));
  }

  void reset() {
    const std::lock_guard turn(turns_);
    pipeline_.reset();
  }

 private:
  SharedPipeline(const PipelineConfig& config, const std::optional<Target>& target,
                 nb::object adapt_tensor)
      : pipeline_(make_pipeline(config, target.value_or(Target(config.runtime.backend)))),
        reader_(tensor_names_of(config.head), std::move(adapt_tensor)) {}

  const PipelineConfig& config() const { return pipeline_.config(); }

  NamedTensors read(nb::handle mapping, const std::optional<Quantizations>& quantizations) const {
    return quantizations ? reader_.read(mapping, *quantizations) : reader_.read(mapping);
  }

  template <class Input>
  nb::dict run(const Input& input) {
    run_without_gil([&] { return pipeline_.run(input, detections_); });
    return to_python(detections_);
  }

  Turns turns_;
  Pipeline pipeline_;
  TensorReader reader_;
  Detections detections_;
  std::vector<Detections> batch_;
};

}  // namespace

void bind_pipeline(nb::module_& module) {
  intern_field_names();
  const auto optional = nb::arg().none();
  nb::class_<SharedPipeline>(module, "Pipeline")
      .def(nb::init<const std::filesystem::path&, const std::vector<std::string>&, nb::object>())
      .def(nb::init<const SharedPipeline&, const Target&>())
      .def("backend", &SharedPipeline::backend)
      .def("classes", &SharedPipeline::classes)
      .def("tensor_names", &SharedPipeline::tensor_names)
      .def("past_sweeps", &SharedPipeline::past_sweeps)
      .def("network_settings", &SharedPipeline::network_settings)
      .def("reset", &SharedPipeline::reset)
      .def("prepare", &SharedPipeline::prepare, nb::arg(), nb::arg(), optional, optional, optional)
      .def("run_points", &SharedPipeline::run_points, nb::arg(), nb::arg(), optional, optional,
           optional, optional)
      .def("run_tensors", &SharedPipeline::run_tensors, nb::arg(), optional)
      .def("run_batch", &SharedPipeline::run_batch, nb::arg(), optional)
      .def("run_boxes", &SharedPipeline::run_boxes);
}

}  // namespace sightline::python
