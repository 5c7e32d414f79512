// The module `_command`: the program's commands, with Python's bags, Ray, Rerun and ONNX Runtime.
//
// It shares a file with `_core` but starts apart from it, since that imports NumPy, which takes
// longer than most commands do.
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>
#include <memory>

#include "cli/installation.hpp"
#include "python/bindings.hpp"
#include "python/cloud_decoder.hpp"
#include "python/interpreter.hpp"

namespace sightline::python {
namespace {

/// Text goes both ways as bytes, since a path or a bag may hold any.
nb::bytes bytes_from(const std::string& text) { return nb::bytes(text.data(), text.size()); }

std::string text_from(nb::handle bytes) {
  const auto held = nb::cast<nb::bytes>(bytes);
  return {held.c_str(), held.size()};
}

Status failure_from(nb::handle exception) {
  const nb::object text = nb::str(exception).attr("encode")("utf-8", "surrogateescape");
  const std::string message = text_from(text);
  return {StatusCode::kInvalidArgument,
          message.empty() ? nb::inst_name(exception).c_str() : message};
}

/// Runs `body`, which returns a Status or Result, on any thread. What Python raises is its failure.
template <class Body>
auto in_python(const Body& body) -> decltype(body()) {
  const nb::gil_scoped_acquire held;
  try {
    return body();
  } catch (const nb::python_error& error) {
    return failure_from(error.value());
  }
}

nb::object launcher() { return nb::module_::import_("_sightline_command"); }

/// `records` is [count, step] bytes, and `fields` has each one's offset and type's name.
PointsView points_in(nb::handle records, nb::handle fields) {
  const auto rows =
      nb::cast<nb::ndarray<const std::uint8_t, nb::ndim<2>, nb::c_contig>>(records, false);
  PointsView points;
  points.data = rows.data();
  points.count = static_cast<std::int64_t>(rows.shape(0));
  points.step = static_cast<std::int64_t>(rows.shape(1));
  for (const auto& [offset, name] :
       nb::cast<std::vector<std::pair<std::int64_t, std::string>>>(fields)) {
    points.fields.at(points.field_count++) = {offset, data_type_named(name)};
  }
  return points;
}

/// One of a SourceFrame's scans. It views the name and the records that `parts` holds.
Scan scan_in(nb::handle parts) {
  const auto name = nb::cast<nb::bytes>(parts[0]);
  const nb::object records = parts[2];
  Scan scan{{name.c_str(), name.size()}, points_in(records[0], records[1])};
  scan.stamp_ns = nb::cast<std::int64_t>(parts[1]);
  using TimeField = std::optional<std::tuple<std::string, std::int64_t, std::string>>;
  if (const auto time = nb::cast<TimeField>(records[2])) {
    const auto& [field, offset, type] = *time;
    scan.times = PointTimes::from_field(scan.points, field, {offset, data_type_named(type)});
  }
  if (const auto mount = nb::cast<std::optional<PoseArrays>>(parts[3])) {
    scan.rig_from_sensor = pose_of(*mount);
  }
  return scan;
}

/// A log time may be any 64 bits.
std::int64_t time_in(const nb::object& number) {
  return static_cast<std::int64_t>(PyLong_AsUnsignedLongLongMask(number.ptr()));
}

io::SourceFrame source_frame_in(nb::handle given) {
  io::SourceFrame frame;
  frame.log_time_ns = time_in(given.attr("log_time_ns"));
  frame.stamp_ns = nb::cast<std::optional<std::int64_t>>(given.attr("stamp_ns"));
  frame.frame_id = text_from(given.attr("frame_id"));
  for (const nb::handle parts : given.attr("scans")) frame.scans.push_back(scan_in(parts));
  if (frame.scans.size() == 1 && frame.scans.front().sensor.empty()) {
    frame.points = frame.scans.front().points;
    frame.times = frame.scans.front().times;
    frame.scans.clear();
  }
  if (const nb::object error = given.attr("error"); !error.is_none()) {
    frame.status = failure_from(error);
    return frame;
  }
  if (const auto pose = nb::cast<std::optional<PoseArrays>>(given.attr("pose"))) {
    frame.world_from_sensor = pose_of(*pose);
  }
  frame.world_frame_id = text_from(given.attr("world_frame"));
  using Vector = std::array<double, 3>;
  const auto motion = nb::cast<std::vector<std::pair<Vector, Vector>>>(given.attr("motion"));
  if (!motion.empty()) {
    frame.motion = {Twist{motion.front().first, motion.front().second},
                    Twist{motion.back().first, motion.back().second}};
  }
  if (const nb::object cause = given.attr("no_motion"); !cause.is_none()) {
    frame.no_motion = failure_from(cause).message();
  }
  return frame;
}

/// A BagSource of sightline/_replay/source.py.
class PythonSource final : public io::FrameSource {
 public:
  explicit PythonSource(nb::object source)
      : source_(std::move(source)), size_(nb::cast<std::int64_t>(source_.attr("size"))) {}

  ~PythonSource() override {
    // A source that ends early has told why already.
    static_cast<void>(in_python([&] {
      frame_.reset();
      const nb::object source = std::move(source_);
      source.attr("close")();
      return Status();
    }));
  }

  std::int64_t size() const override { return size_; }

  Result<std::optional<io::SourceFrame>> next() override {
    return in_python([&]() -> Result<std::optional<io::SourceFrame>> {
      frame_ = source_.attr("next")();
      if (frame_.is_none()) return std::optional<io::SourceFrame>();
      return std::optional(source_frame_in(frame_));
    });
  }

  Result<std::vector<io::UnusedScan>> take_unused() override {
    return in_python([&]() -> Result<std::vector<io::UnusedScan>> {
      std::vector<io::UnusedScan> unused;
      for (const nb::handle scan : source_.attr("take_unused")()) {
        const nb::object damage = scan[3];
        unused.push_back({text_from(scan[0]), time_in(scan[1]), nb::cast<bool>(scan[2]),
                          damage.is_none() ? Status() : failure_from(damage)});
      }
      return unused;
    });
  }

  Status write(const Candidates& boxes, const PointsView& merged) override {
    constexpr std::int64_t kPointBytes = 4 * sizeof(float);
    std::string points(merged.count * kPointBytes, '\0');
    for (std::int64_t at = 0; at < merged.count; ++at) {
      std::memcpy(&points[at * kPointBytes],
                  static_cast<const char*>(merged.data) + at * merged.step, kPointBytes);
    }
    return in_python([&] {
      nb::list rows;
      const Extra* ids = boxes.find_extra("track_id");
      const bool has_ids = ids != nullptr && ids->type == ColumnType::kInt64;
      for (std::int64_t row = 0; row < boxes.size(); ++row) {
        const Box box = boxes.boxes[row];
        rows.append(nb::make_tuple(
            nb::make_tuple(box.x, box.y, box.z, box.dx, box.dy, box.dz, box.yaw), boxes.scores[row],
            boxes.labels[row], has_ids ? std::optional(ids->integers[row]) : std::nullopt));
      }
      source_.attr("write")(rows, bytes_from(points));
      return Status();
    });
  }

 private:
  nb::object source_;
  std::int64_t size_;
  /// Owns the present frame's points.
  nb::object frame_;
};

Result<std::unique_ptr<io::FrameSource>> open_python_bag(const io::SourceRequest& request) {
  return in_python([&]() -> Result<std::unique_ptr<io::FrameSource>> {
    const io::BagOptions& options = request.options;
    const auto arrays = [](const Pose& pose) {
      return PoseArrays(pose.translation, pose.rotation_wxyz);
    };
    nb::list sensors;
    for (const auto& [name, topic, mount, uses_times] : request.sensors) {
      sensors.append(nb::make_tuple(bytes_from(name), bytes_from(topic),
                                    mount ? std::optional(arrays(*mount)) : std::nullopt,
                                    uses_times));
    }
    return {std::make_unique<PythonSource>(launcher().attr("load_bag_source")()(
        request.input, sensors, bytes_from(options.rig_frame), bytes_from(options.world_frame),
        options.match_within, request.without_poses, request.uses_poses, options.written_storage,
        request.written_bag, request.classes, arrays(request.sensor_from_model)))};
  });
}

template <class T>
nb::bytes bytes_from(const std::vector<T>& values) {
  return nb::bytes(values.data(), values.size() * sizeof(T));
}

/// A Recording of sightline/_rerun.py.
class PythonRecorder final : public io::Recorder {
 public:
  explicit PythonRecorder(nb::object recording) : recording_(std::move(recording)) {}

  ~PythonRecorder() override {
    // A recording that ends early has told why already.
    static_cast<void>(in_python([&] {
      const nb::object recording = std::move(recording_);
      recording.attr("close")();
      return Status();
    }));
  }

  Status add(const io::RecordedFrame& frame) override {
    return in_python([&] {
      nb::dict layers;
      for (const io::Layer& layer : frame.layers) {
        nb::list captions;
        for (const std::string& text : layer.captions) captions.append(bytes_from(text));
        layers[layer.name.c_str()] =
            nb::make_tuple(bytes_from(layer.values), bytes_from(layer.colours), captions);
      }
      recording_.attr("add")(bytes_from(frame.text), frame.stamp_ns, layers);
      return Status();
    });
  }

  Status finish() override {
    return in_python([&] {
      recording_.attr("finish")();
      return Status();
    });
  }

 private:
  nb::object recording_;
};

Status spread_on_ray(const std::string& address, const io::ClusterWork& work,
                     const std::atomic<bool>& stop) {
  return in_python([&] {
    const auto end_job = [&](std::int64_t job, nb::handle report) {
      work.end_job(job, nb::isinstance<nb::bytes>(report) ? Result<std::string>(text_from(report))
                                                          : failure_from(report));
    };
    launcher().attr("load_cluster")()(
        bytes_from(address), bytes_from(work.order), work.jobs, work.runtime.threads,
        work.runtime.backend == "cuda", nb::cpp_function([&] { check(work.begin()); }),
        nb::cpp_function(end_job), nb::cpp_function([&] { return stop.load(); }));
    return Status();
  });
}

Result<cli::CheckOutcome> check_in_python(const cli::CheckArguments& arguments) {
  return in_python([&]() -> Result<cli::CheckOutcome> {
    const auto if_given = [](const std::filesystem::path& path) {
      return path.empty() ? nb::none() : nb::cast(path);
    };
    nb::list overrides;
    for (const std::string& text : arguments.overrides) overrides.append(bytes_from(text));
    const nb::object outcome = launcher().attr("check_port")(
        bytes_from(arguments.config.native()), arguments.saved, if_given(arguments.cloud),
        if_given(arguments.boxes), overrides, if_given(arguments.model_dir), arguments.json);
    return cli::CheckOutcome{text_from(outcome[0]), nb::cast<bool>(outcome[1])};
  });
}

Status run_ros_node(const cli::RosArguments& arguments) {
  return in_python([&] {
    const auto as_list = [](const std::vector<std::string>& texts) {
      nb::list list;
      for (const std::string& text : texts) list.append(bytes_from(text));
      return list;
    };
    const io::BagOptions& graph = arguments.graph;
    launcher().attr("run_ros_node")(
        as_list({arguments.config.native(), arguments.model_dir.native(), graph.lone_topic(),
                 graph.rig_frame, graph.world_frame}),
        as_list(arguments.overrides), as_list(arguments.ros_words), graph.match_within,
        arguments.wait);
    return Status();
  });
}

void install(const std::filesystem::path& shipped_configs) {
  cli::Installation& installation = cli::installation();
  installation.shipped_configs = shipped_configs;
  installation.find_onnx_runtime = [] {
    const Result<std::filesystem::path> file = in_python([]() -> Result<std::filesystem::path> {
      const nb::object found = launcher().attr("find_onnx_runtime")();
      return found.is_none() ? "" : nb::cast<std::filesystem::path>(found);
    });
    return file.ok() ? *file : "";
  };
  installation.load_bag_reader = [] {
    return in_python([]() -> Result<io::SourceOpener> {
      launcher().attr("load_bag_source")();
      return io::SourceOpener(open_python_bag);
    });
  };
  installation.decode_cloud = [](const std::filesystem::path& path) {
    return in_python([&]() -> Result<io::DecodedCloud> {
      const nb::object decoded = launcher().attr("decode_cloud")(path);
      if (decoded.is_none()) return Status(StatusCode::kIoFailure, "cannot read: it is gone");
      return decoded_cloud_of(decoded);
    });
  };
  installation.open_recorder = [](const std::filesystem::path& path) {
    return in_python([&]() -> Result<std::unique_ptr<io::Recorder>> {
      return {std::make_unique<PythonRecorder>(launcher().attr("open_recording")(path))};
    });
  };
  installation.spread_on_ray = spread_on_ray;
  installation.check_port = check_in_python;
  installation.run_ros_node = run_ros_node;
  installation.import_config = [](const std::vector<std::filesystem::path>& files, bool head_only) {
    return in_python([&]() -> Result<std::string> {
      return text_from(launcher().attr("import_config")(files, head_only));
    });
  };
}

int run_words(const std::vector<nb::bytes>& words) {
  std::vector<const char*> argv{"sightline"};
  for (const nb::bytes& word : words) argv.push_back(word.c_str());
  return value_without_gil(
      [&] { return Result<int>(cli::run_program(static_cast<int>(argv.size()), argv.data())); });
}

/// A function that runs a job, by its number, and returns its report.
nb::object make_worker(const nb::bytes& order) {
  const auto worker = std::make_shared<io::BatchWorker>(
      value_of(io::BatchWorker::create(text_from(order), cli::loading_hooks(/*verbose=*/false))));
  return nb::cpp_function([worker](std::int64_t job) {
    return bytes_from(value_without_gil([&] { return worker->run(job); }));
  });
}

}  // namespace
}  // namespace sightline::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature
NB_MODULE(_command, module) {
  sightline::python::watch_interpreter();
  module.def("install", &sightline::python::install);
  module.def("run", &sightline::python::run_words);
  module.def("make_worker", &sightline::python::make_worker);
}
