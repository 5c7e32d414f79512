#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

#include <filesystem>

#include "python/bindings.hpp"
#include "python/tables.hpp"
#include "sightline/config.hpp"
#include "sightline/resolved_config.hpp"
#include "sightline/shipped_configs.hpp"

namespace sightline::python {
namespace {

PipelineConfig parse_text(const nb::bytes& text, nb::handle overrides, nb::handle source_name,
                          const std::filesystem::path& model_dir) {
  PipelineConfig config = value_of(parse_config(
      {text.c_str(), text.size()}, texts_of(overrides, "overrides"), text_of(source_name, "name")));
  if (config.network) config.network->model_dir = model_dir;
  return config;
}

nb::bytes change_text(const nb::bytes& text, nb::handle overrides, nb::handle changes) {
  const std::string before =
      value_of(resolve_config_text({text.c_str(), text.size()}, texts_of(overrides, "overrides")));
  const std::string after = value_of(change_config(before, texts_of(changes, "changes"))).yaml;
  return nb::bytes(after.data(), after.size());
}

/// As bytes: nanobind would make a Path by running Python code, in which an exit may end the
/// thread.
nb::bytes find_file(const std::filesystem::path& argument,
                    const std::filesystem::path& shipped_folder) {
  Result<std::filesystem::path> found = find_config(argument, shipped_folder);
  if (found.status().code() == StatusCode::kIoFailure) raise_not_found(found.status().message());
  return nb::bytes(value_of(std::move(found)).c_str());
}

nb::list sensors_of(const PipelineConfig& config) {
  nb::list sensors;
  for (const SensorConfig& sensor : config.sensors) {
    const std::optional<Pose>& mount = sensor.model_from_sensor;
    sensors.append(nb::make_tuple(to_python(sensor.name), to_python(sensor.topic),
                                  mount ? nb::cast(arrays_of(*mount)) : nb::none(),
                                  sensor.max_offset));
  }
  return sensors;
}

}  // namespace

void bind_config(nb::module_& module) {
  using Config = const PipelineConfig&;
  nb::class_<PipelineConfig>(module, "Config")
      .def_prop_ro("backend", [](Config self) { return self.runtime.backend; })
      .def_prop_ro("classes", [](Config self) { return to_python(self.classes); })
      .def_prop_ro("past_sweeps", [](Config self) { return self.preprocess.past_sweeps; })
      .def_prop_ro("sensors", &sensors_of)
      .def_prop_ro("has_tracker", [](Config self) { return self.tracker.has_value(); })
      .def_prop_ro("output_frame",
                   [](Config self) { return std::string(to_string(self.output.frame)); })
      .def_prop_ro("model_from_sensor",
                   [](Config self) { return arrays_of(self.preprocess.model_from_sensor); })
      .def_prop_ro("has_network", [](Config self) { return self.network.has_value(); });
  module.attr("MAX_CONFIG_BYTES") = kMaxConfigBytes;
  module.attr("MAX_CONFIG_DEPTH") = kMaxConfigDepth;
  define(module, "parse_config", &parse_text);
  define(module, "change_config", &change_text);
  module.def("find_config", &find_file);
}

}  // namespace sightline::python
