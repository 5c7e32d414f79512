#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>

#include <array>
#include <filesystem>
#include <memory>
#include <type_traits>

#include "python/bindings.hpp"
#include "python/cloud_decoder.hpp"
#include "python/scans.hpp"

namespace sightline::python {
namespace {

/// The points, in the reader's own memory, the fields' names, and any precise times.
nb::tuple read_cloud(const std::filesystem::path& path, nb::handle values_per_point,
                     nb::handle value_type, nb::handle check_layout, nb::handle decoded) {
  io::CloudOptions options;
  const std::optional<int> width = optional_argument<int>(values_per_point, "values_per_point");
  options.values_per_point = width.value_or(options.values_per_point);
  options.states_values_per_point = width.has_value();
  options.value_type = data_type_named(text_of(value_type, "value_type"));
  options.check_layout = flag_argument(check_layout, "check_layout");
  io::DecodedCloud records;
  if (!decoded.is_none()) {
    records = decoded_cloud_of(decoded);
    options.decoder = [&](const std::filesystem::path&) { return std::move(records); };
  }
  auto cloud = std::make_unique<io::PointCloud>(
      value_without_gil([&] { return io::read_cloud(path, options); }));
  const nb::tuple fields = to_python(cloud->fields);
  const nb::capsule owner(cloud.get(),
                          [](void* held) noexcept { delete static_cast<io::PointCloud*>(held); });
  io::PointCloud& held = *cloud.release();
  const std::array shape{static_cast<std::size_t>(held.size()), held.fields.size()};
  nb::object times = nb::none();
  if (!held.precise_times.empty()) {
    times =
        nb::cast(nb::ndarray<nb::numpy, double>(held.precise_times.data(), 1, shape.data(), owner));
  }
  const auto with_fields = [&](auto* values) {
    using Array = nb::ndarray<nb::numpy, std::remove_pointer_t<decltype(values)>>;
    return nb::make_tuple(Array(values, shape.size(), shape.data(), owner), fields, times);
  };
  if (held.precise_values.empty()) return with_fields(held.values.data());
  held.values = std::vector<float>();
  return with_fields(held.precise_values.data());
}

}  // namespace

DataType data_type_named(std::string_view name) {
  DataType type = DataType::kBool;
  while (type != DataType::kFloat64 && to_string(type) != name) {
    type = static_cast<DataType>(static_cast<int>(type) + 1);
  }
  return type;
}

io::DecodedCloud decoded_cloud_of(nb::handle decoded) {
  io::DecodedCloud cloud;
  cloud.format = text_of(decoded.attr("format"), "format");
  for (const nb::handle field : nb::object(decoded.attr("fields"))) {
    cloud.fields.push_back({text_of(field[0], "name"), data_type_named(text_of(field[1], "type"))});
  }
  for (const nb::handle chunk : nb::object(decoded.attr("chunks"))) {
    const auto bytes = nb::cast<nb::bytes>(chunk);
    cloud.records.append(bytes.c_str(), bytes.size());
  }
  cloud.ignored_fields = texts_of(decoded.attr("ignored_fields"), "ignored_fields");
  return cloud;
}

void bind_clouds(nb::module_& module) {
  define(module, "read_cloud", &read_cloud);
  module.def("is_time_field", [](nb::handle name) { return is_time_field(text_of(name, "name")); });
  module.def(
      "twist_between", [](const PoseArrays& earlier, const PoseArrays& later, nb::handle seconds) {
        return arrays_of(value_of(
            twist_between(pose_of(earlier), pose_of(later), argument<double>(seconds, "seconds"))));
      });
  module.def("find_point_fields", [](nb::handle names) {
    return value_in("points", io::find_point_fields(texts_of(names, "fields")));
  });
}

}  // namespace sightline::python
