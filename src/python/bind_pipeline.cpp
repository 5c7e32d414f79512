#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "python/bindings.hpp"
#include "python/callable_network.hpp"
#include "python/named_tensors.hpp"
#include "python/prepared_frames.hpp"
#include "python/results.hpp"
#include "python/scans.hpp"
#include "sightline/io/source_tables.hpp"
#include "sightline/onnx.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::python {
namespace {

/// A mutex for threads that have the GIL. None holds on to the GIL while it waits.
class Turns {
 public:
  void lock() {
    if (holder_.load(std::memory_order_relaxed) == std::this_thread::get_id())
      throw std::runtime_error("Pipeline: it is called from its own network, in mid-frame");
    if (!mutex_.try_lock()) {
      const WithoutGil released;
      mutex_.lock();
    }
    holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }

  void unlock() {
    holder_.store({}, std::memory_order_relaxed);
    mutex_.unlock();
  }

  /// Only for a process with one thread.
  bool is_taken() { return !std::unique_lock(mutex_, std::try_to_lock).owns_lock(); }

 private:
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_{std::thread::id()};
};

/// What Python threads take turns at. A turn lasts until its result is copied.
struct Engine {
  explicit Engine(Pipeline made) : pipeline(std::move(made)) {}

  Turns turns;
  /// Those of the last enqueue(). They outlive the Pipeline, which waits for its work.
  NamedTensors enqueued;
  Pipeline pipeline;
  PreparedFrames frames;
  bool has_onnx_network = false;
  /// Since it was made or reset.
  bool has_run = false;
  Detections detections;
  std::vector<Detections> batch;
};

class SharedPipeline {
 public:
  /// `stream` is a CUDA target, or None for the config's back end. `adapt_tensor` is that of
  /// TensorReader, and `find_onnx_runtime()` gives that library's path.
  SharedPipeline(PipelineConfig config, nb::handle stream, nb::object adapt_tensor,
                 nb::object find_onnx_runtime)
      : config_(std::move(config)),
        target_(stream.is_none() ? Target(config_.runtime.backend) : target_of(stream)),
        reader_(engine().pipeline.head_spec().tensor_names(), std::move(adapt_tensor)),
        find_onnx_runtime_(std::move(find_onnx_runtime)),
        classes_(to_python(config_.classes)) {}
  SharedPipeline(const SharedPipeline&) = delete;
  SharedPipeline& operator=(const SharedPipeline&) = delete;
  ~SharedPipeline() { abandon_if_forked(); }

  const std::vector<std::string>& tensor_names() const { return reader_.names(); }

  nb::dict run_clouds(const RigArrays& arrays, nb::handle network, nb::handle allocate,
                      nb::handle keep_candidates) {
    const NamedScans scans(arrays, config_.sensors);
    const RigFrame& scan = scans.frame();
    Engine& held = engine();
    const std::lock_guard turn(held.turns);
    if (!network.is_none()) {
      const CallableNetwork attached(held.pipeline, held.frames, reader_, network, allocate);
      return run(held, keep_candidates, scan);
    }
    if (!config_.network) return run(held, keep_candidates, scan);
    if (!held.has_onnx_network) load_onnx_network(held, *config_.network);
    return run<BeforeExit>(held, keep_candidates, scan);
  }

  nb::dict run_boxes(const CandidateArrays& arrays, const std::optional<nb::dict>& columns,
                     const FrameArrays& frame, nb::handle keep_candidates) {
    const std::vector<Extra> extras = columns ? extras_of(*columns) : std::vector<Extra>();
    CandidatesView candidates = candidates_of(arrays);
    candidates.extras = &extras;
    const Origin origin = candidates.frame.origin;
    candidates.frame = context_of(frame);
    candidates.frame.origin = origin;
    Engine& held = engine();
    const std::lock_guard turn(held.turns);
    return run(held, keep_candidates, candidates);
  }

  /// Each source is None, or a Table, which this empties, and its detector's pose or None.
  nb::dict run_sources(const nb::list& sources, nb::handle keep_candidates) {
    std::vector<io::SourceTable> tables(sources.size());
    for (std::size_t index = 0; index < tables.size(); ++index) {
      const nb::object source = sources[index];
      if (source.is_none()) continue;
      tables[index].table = std::move(nb::cast<io::BoxTable&>(source[0]));
      if (!source[1].is_none())
        tables[index].model_from_sensor = pose_of(nb::cast<PoseArrays>(source[1]));
    }
    const io::BoxTable joined = value_of(io::join_source_tables(config_, std::move(tables)));
    Engine& held = engine();
    const std::lock_guard turn(held.turns);
    nb::dict fields = run(held, keep_candidates, joined.candidates.view());
    fields["classes"] = to_python(joined.class_names);
    fields["frame_id"] = to_python(joined.frame_id);
    return fields;
  }

  /// The result, and the tensor that decides its kind.
  nb::tuple run_tensors(nb::handle mapping, const std::optional<Quantizations>& quantizations,
                        const FrameArrays& frame, nb::handle keep_candidates) {
    const NamedTensors tensors = read(mapping, quantizations);
    Engine& held = engine();
    const std::lock_guard turn(held.turns);
    return nb::make_tuple(run(held, keep_candidates, tensors.views, context_of(frame)),
                          tensors.first);
  }

  void enqueue(nb::handle mapping, const std::optional<Quantizations>& quantizations) {
    NamedTensors tensors = read(mapping, quantizations);
    Engine& held = engine();
    const std::lock_guard turn(held.turns);
    run_without_gil([&] { return held.pipeline.enqueue(tensors.views); });
    std::swap(held.enqueued, tensors);
  }

  /// As run_tensors().
  nb::tuple collect(const FrameArrays& frame, nb::handle keep_candidates) {
    const FrameContext context = context_of(frame);
    const bool keeps = flag_argument(keep_candidates, "keep_candidates");
    Engine& held = engine();
    const std::lock_guard turn(held.turns);
    run_without_gil([&] { return held.pipeline.collect(context, held.detections); });
    held.has_run = true;
    return nb::make_tuple(result_of(held, keeps), held.enqueued.first);
  }

  /// `frames` is empty, or has an entry for each.
  nb::tuple run_batch(nb::handle mapping, const std::optional<Quantizations>& quantizations,
                      const std::vector<FrameArrays>& frames, nb::handle keep_candidates) {
    const NamedTensors tensors = read(mapping, quantizations);
    std::vector<FrameContext> contexts(frames.size());
    std::transform(frames.begin(), frames.end(), contexts.begin(), context_of);
    Engine& held = engine();
    const std::lock_guard turn(held.turns);
    nb::list results;
    if (flag_argument(keep_candidates,
                      "keep_candidates")) {  // A Pipeline holds only those of its last frame.
      const std::int64_t count = value_of(held.pipeline.batch_size(tensors.views));
      if (contexts.empty()) contexts.resize(count);
      if (static_cast<std::int64_t>(contexts.size()) != count) refuse_frames(frames.size(), count);
      for (std::int64_t index = 0; index < count; ++index)
        results.append(run(held, keep_candidates, tensors.views, index, contexts[index]));
    } else {
      run_without_gil([&] { return held.pipeline.run_batch(tensors.views, contexts, held.batch); });
      held.has_run = true;
      for (const Detections& detections : held.batch)
        results.append(to_python(detections, classes_));
    }
    return nb::make_tuple(results, tensors.first);
  }

  nb::dict prepare(const RigArrays& arrays, nb::handle allocate) {
    const NamedScans scans(arrays, config_.sensors);
    Engine& held = engine();
    const std::lock_guard turn(held.turns);
    return held.frames.prepare(held.pipeline, scans.frame(), allocate);
  }

  void reset() {
    Engine& held = engine();
    const std::lock_guard turn(held.turns);
    held.pipeline.reset();
    held.has_run = false;
  }

  void set(const PipelineConfig& config) {
    LiveSettings settings = static_cast<const LiveSettings&>(config);
    Engine& held = engine();
    const std::lock_guard turn(held.turns);
    run_without_gil([&] { return held.pipeline.set(settings); });
    static_cast<LiveSettings&>(config_) = std::move(settings);
  }

  bool has_run() {
    Engine& held = engine();
    const std::lock_guard turn(held.turns);
    return held.has_run;
  }

 private:
  [[noreturn]] static void refuse_frames(std::size_t given, std::int64_t count) {
    throw nb::value_error(("run_batch: there are stamps or poses for " + std::to_string(given) +
                           " frames, expected " + std::to_string(count))
                              .c_str());
  }

  /// A child keeps its parent's, unless that has threads or a GPU, or was in mid-frame.
  void abandon_if_forked() {
    if (std::exchange(forks_seen_, fork_count()) == fork_count() || !engine_) return;
    if (!survives_fork(engine_->pipeline.context()) || engine_->turns.is_taken())
      std::ignore = engine_.release();
  }

  Engine& engine() {
    abandon_if_forked();
    if (!engine_) {
      const Context context = value_of(target_.make_context(config_.runtime.threads));
      engine_ = std::make_unique<Engine>(value_of(Pipeline::create(config_, context)));
    }
    return *engine_;
  }

  void load_onnx_network(Engine& held, const NetworkConfig& files) const {
    OnnxOptions options;
    options.threads = config_.runtime.threads;
    options.library = nb::cast<std::filesystem::path>(call_python(find_onnx_runtime_));
    for (const auto& [key, file] : files.files()) {
      if (std::error_code error; !std::filesystem::exists(file, error) && !error)
        raise_not_found("network: there is no file " + file.native() +
                        "; model_dir= names its folder");
    }
    held.pipeline.set_network(
        value_without_gil<BeforeExit>([&] { return make_onnx_network(config_, options); }));
    held.has_onnx_network = true;
  }

  NamedTensors read(nb::handle mapping, const std::optional<Quantizations>& quantizations) const {
    return quantizations ? reader_.read(mapping, *quantizations) : reader_.read(mapping);
  }

  static Status run_frame(Engine& held, const RigFrame& frame) {
    return held.pipeline.run_clouds(frame, held.detections);
  }
  template <class... Input>
  static Status run_frame(Engine& held, const Input&... input) {
    return held.pipeline.run(input..., held.detections);
  }

  template <class Release = WithoutGil, class... Input>
  nb::dict run(Engine& held, nb::handle keep_candidates, const Input&... input) const {
    const bool keeps = flag_argument(keep_candidates, "keep_candidates");
    run_without_gil<Release>([&] { return run_frame(held, input...); });
    held.has_run = true;
    return result_of(held, keeps);
  }

  nb::dict result_of(const Engine& held, bool keeps) const {
    nb::dict fields = to_python(held.detections, classes_, held.pipeline.head_spec().labels_points);
    if (keeps) {
      const auto in_output_frame = [&](Candidates table) {
        check(move_to_output(config_, table));
        return to_python(table);
      };
      fields["candidates"] = in_output_frame(held.pipeline.candidates());
      fields["removed"] =
          in_output_frame(value_of(held.pipeline.removed_candidates(held.detections)));
    }
    return fields;
  }

  PipelineConfig config_;
  Target target_;
  int forks_seen_ = fork_count();
  std::unique_ptr<Engine> engine_;
  TensorReader reader_;
  nb::object find_onnx_runtime_;
  nb::tuple classes_;
};

}  // namespace

void bind_pipeline(nb::module_& module) {
  intern_report_names();
  nb::class_<SharedPipeline> pipeline(module, "Pipeline");
  pipeline.def(nb::init<PipelineConfig, nb::handle, nb::object, nb::object>(), nb::arg(),
               nb::arg().none(), nb::arg(), nb::arg());
  pipeline.def("tensor_names", &SharedPipeline::tensor_names);
  pipeline.def("reset", &SharedPipeline::reset);
  pipeline.def("set", &SharedPipeline::set);
  pipeline.def("has_run", &SharedPipeline::has_run);
  define(pipeline, "prepare", &SharedPipeline::prepare);
  define(pipeline, "run_clouds", &SharedPipeline::run_clouds);
  define(pipeline, "run_tensors", &SharedPipeline::run_tensors);
  define(pipeline, "enqueue", &SharedPipeline::enqueue);
  define(pipeline, "collect", &SharedPipeline::collect);
  define(pipeline, "run_batch", &SharedPipeline::run_batch);
  define(pipeline, "run_boxes", &SharedPipeline::run_boxes);
  define(pipeline, "run_sources", &SharedPipeline::run_sources);
}

}  // namespace sightline::python
