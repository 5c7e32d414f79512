#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "io/file.hpp"
#include "python/bindings.hpp"
#include "sightline/config.hpp"
#include "sightline/io/box_table.hpp"
#include "sightline/io/cloud.hpp"
#include "sightline/io/results.hpp"
#include "sightline/resolved_config.hpp"

namespace sightline::python {
namespace {

namespace fs = std::filesystem;

using Names = std::vector<std::string>;
/// Boxes, scores, labels and extras.
using Columns =
    std::tuple<std::vector<std::array<float, kBoxFields>>, std::vector<float>,
               std::vector<std::int32_t>, std::vector<std::pair<std::string, std::vector<float>>>>;

nb::bytes to_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

/// The points, in the reader's own memory, and the fields' names.
nb::tuple read_cloud(const fs::path& path, int values_per_point) {
  auto cloud = std::make_unique<io::PointCloud>(value_of([&] {
    const nb::gil_scoped_release released;
    return io::read_cloud(path, {values_per_point});
  }()));
  nb::list fields;
  for (const std::string& field : cloud->fields) fields.append(to_bytes(field));
  const nb::capsule owner(cloud.get(),
                          [](void* held) noexcept { delete static_cast<io::PointCloud*>(held); });
  io::PointCloud& held = *cloud.release();
  const nb::ndarray<nb::numpy, float> points(
      held.values.data(), {static_cast<std::size_t>(held.size()), held.fields.size()}, owner);
  return nb::make_tuple(points, fields);
}

Detections detections_of(const Columns& columns) {
  const auto& [boxes, scores, labels, extras] = columns;
  Detections detections;
  for (const auto& [x, y, z, dx, dy, dz, yaw] : boxes)
    detections.boxes.push_back({x, y, z, dx, dy, dz, yaw});
  detections.scores = scores;
  detections.labels = labels;
  for (const auto& [name, values] : extras) detections.extras.push_back({name, values});
  return detections;
}

void write_csv(const fs::path& path, const Columns& columns, const Names& classes) {
  run_without_gil([&] { return io::write_csv(path, detections_of(columns), classes); });
}

void write_json(const fs::path& path, const Columns& columns, const Names& classes,
                const fs::path& name, std::optional<std::int64_t> stamp_ns,
                const std::string& frame_id) {
  run_without_gil([&] {
    return io::write_json(path, detections_of(columns), classes, {name, stamp_ns, frame_id});
  });
}

/// What a replay must know of a config, on a machine that may lack its back end.
nb::dict describe_config(const fs::path& path, const Names& overrides) {
  const PipelineConfig config = value_of(load_config(path, overrides));
  const Pose& pose = config.preprocess.model_from_sensor;
  nb::dict facts;
  facts["text"] = to_bytes(value_of(resolve_config(path, overrides)));
  facts["values_per_point"] = config.input.values_per_point;
  facts["past_sweeps"] = config.preprocess.past_sweeps;
  facts["model_from_sensor"] = PoseArrays(pose.translation, pose.rotation_wxyz);
  facts["backend"] = config.runtime.backend;
  facts["threads"] = config.runtime.threads;
  return facts;
}

}  // namespace

void bind_io(nb::module_& module) {
  const auto required = nb::arg();
  module.def("read_cloud", &read_cloud);
  module.def("write_csv", &write_csv);
  module.def("write_json", &write_json, required, required, required, required, nb::arg().none(),
             required);
  module.def("write_file", [](const fs::path& path, const nb::bytes& content) {
    check(io::on_file(path, [&] {
      return io::write_file(path, {content.c_str(), content.size()});
    }));
  });
  module.def("describe_config", &describe_config);
}

}  // namespace sightline::python
