// The C API, as C++ tests call it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sightline/boxes.hpp"
#include "sightline/head_tensors.hpp"
#include "sightline/sightline.h"
#include "test/support/status_matchers.hpp"

namespace sightline::test {

template <class T>
T sized() {
  T value{};
  value.struct_size = sizeof(T);
  return value;
}

struct Destroy {
  void operator()(sightline_pipeline* pipeline) const { sightline_pipeline_destroy(pipeline); }
  void operator()(sightline_nms* nms) const { sightline_nms_destroy(nms); }
};
using CPipeline = std::unique_ptr<sightline_pipeline, Destroy>;
using CNms = std::unique_ptr<sightline_nms, Destroy>;

/// Calls a C function with these arguments and an error.
template <class... Parameters, class... Arguments>
Status call_c(sightline_status (*function)(Parameters...), Arguments... arguments) {
  sightline_error error;
  const sightline_status status = function(arguments..., &error);
  return {static_cast<StatusCode>(status), error.message};
}

/// `config` is YAML if it has a colon.
inline Result<CPipeline> c_pipeline(const std::string& config,
                                    const std::vector<const char*>& overrides = {}) {
  auto options = sized<sightline_pipeline_options>();
  (config.find(':') != std::string::npos ? options.config_text : options.config) = config.c_str();
  options.overrides = overrides.data();
  options.override_count = overrides.size();
  sightline_pipeline* made = nullptr;
  const Status status = call_c(sightline_pipeline_create, &options, &made);
  if (!status.ok()) return status;
  return CPipeline(made);
}

inline sightline_boxes c_boxes(const Candidates& table) {
  auto boxes = sized<sightline_boxes>();
  boxes.count = table.size();
  boxes.values = table.boxes.field(BoxField::kX);
  boxes.box_stride = 1;
  boxes.field_stride = table.boxes.capacity();
  boxes.scores = table.scores.data();
  boxes.labels = table.labels.data();
  return boxes;
}

inline sightline_cloud c_cloud(const std::vector<float>& xyzi) {
  auto cloud = sized<sightline_cloud>();
  cloud.data = xyzi.data();
  cloud.count = xyzi.size() / 4;
  cloud.field_count = 4;
  return cloud;
}

/// They view `tensors`.
inline std::vector<sightline_tensor> c_tensors(const HeadTensors& tensors, sightline_type type) {
  std::vector<sightline_tensor> all;
  for (const NamedTensor& named : tensors) {
    sightline_tensor& tensor = all.emplace_back(sized<sightline_tensor>());
    tensor.name = named.name.c_str();
    tensor.data = named.tensor.data;
    tensor.type = type;
    tensor.rank = named.tensor.shape.rank();
    tensor.shape = named.tensor.shape.begin();
    tensor.strides = named.tensor.strides.begin();
  }
  return all;
}

/// The maps of kToyConfig's head, with a box of the score 0.75 in cell 5. They view `values`.
template <class T>
HeadTensors toy_maps(std::vector<T>& values, T quarter) {
  values.assign(7 * 8, static_cast<T>(4 * quarter));
  for (int cell = 0; cell < 8; ++cell) values[cell] = static_cast<T>((cell == 5 ? 3 : 0) * quarter);
  return {{"heat", {values.data(), {1, 2, 4}}},
          {"z", {values.data() + 8, {1, 2, 4}}},
          {"size", {values.data() + 16, {3, 2, 4}}},
          {"yaw", {values.data() + 40, {2, 2, 4}, {1, 8, 2}}}};
}

}  // namespace sightline::test
