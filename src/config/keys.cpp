// The keys of a config, apart from those of its head and steps. Each has the name of its field.
#include "config/keys.hpp"

#include "config/network.hpp"
#include "core/errors.hpp"
#include "heads/kinds.hpp"
#include "steps/kinds.hpp"
#include "yaml/pose.hpp"

namespace sightline {
namespace {

using yaml::named;
using yaml::Section;
using Kind = yaml::TreeNode::Kind;

constexpr std::string_view kFrames[] = {"sensor", "model"};
constexpr std::string_view kTimeLags[] = {"auto", "stamps", "input"};
constexpr std::string_view kSweepFills[] = {"none", "repeat_oldest", "repeat_scan"};
constexpr std::string_view kTimeOrigins[] = {"auto", "stamp", "clock", "first_point", "last_point"};
constexpr std::string_view kForms[] = {"padded", "mean", "dynamic"};
constexpr std::string_view kGrowths[] = {"grow", "fixed"};

void read_version(yaml::Value& value, std::string& version) {
  if (value.kind() == Kind::kScalar) value.read(version);
  if (version != "1" && version != "1.0")
    value.refuse("1, the only version that this release reads");
}

Result<DataType> parse_value_type(std::string_view name) {
  for (const DataType type : {DataType::kFloat16, DataType::kFloat32, DataType::kFloat64}) {
    if (name == to_string(type)) return type;
  }
  return bad_setting("value_type", name, "one of float16, float32, float64");
}

void read_point_times(Section& section, PointTimeOptions& options) {
  section.optional("use", options.use);
  section.optional("unit", options.unit);
  section.optional("origin", options.origin, named<TimeOrigin, kTimeOrigins>);
}

void read_input(Section& section, InputConfig& input) {
  section.optional("values_per_point", input.values_per_point);
  input.states_values_per_point = section.has("values_per_point");
  section.optional("value_type", input.value_type, parse_value_type);
  section.optional("check_layout", input.check_layout);
  section.optional("crop_to_camera", input.crop_to_camera);
  section.optional("modalities", input.modalities);
  section.optional("point_times", input.point_times, read_point_times);
}

void read_ego_box(Section& section, EgoBox& box) {
  section.required("range", box.range);
  section.optional("frame", box.frame, named<CoordinateFrame, kFrames>);
}

void read_sensors(yaml::Value& value, std::vector<SensorConfig>& sensors) {
  value.read_named(sensors, [](Section& section, SensorConfig& sensor) {
    section.optional("model_from_sensor", sensor.model_from_sensor, yaml::read_pose);
    section.optional("intensity_scale", sensor.intensity_scale);
    section.optional("ego_box", sensor.ego_box, read_ego_box);
    section.optional("point_times", sensor.point_times, read_point_times);
    section.optional("max_offset", sensor.max_offset);
    section.optional("topic", sensor.topic);
  });
}

void read_preprocess(Section& section, PreprocessOptions& options) {
  // A stated count of 0 turns the sweeps off, and their other keys may then stay.
  const bool has_sweeps = section.has("past_sweeps");
  const auto for_sweeps = [&](Section& keys, std::string_view key, auto& target, auto... how) {
    if (!has_sweeps) return keys.forbid(key, "it only with preprocess.past_sweeps");
    keys.optional(key, target, how...);
  };
  section.optional("model_from_sensor", options.model_from_sensor, yaml::read_pose);
  section.optional("intensity_scale", options.intensity_scale);
  section.optional("intensity_range", options.intensity_range);
  section.optional("ground_z", options.ground_z);
  section.optional("ego_box", options.ego_box, [&](Section& keys, EgoBox& box) {
    read_ego_box(keys, box);
    keys.optional("past_sweeps_only", box.past_sweeps_only);
    if (box.past_sweeps_only) for_sweeps(keys, "past_sweeps_only", box.past_sweeps_only);
  });
  section.optional("past_sweeps", options.past_sweeps);
  for_sweeps(section, "max_sweep_age", options.max_sweep_age);
  for_sweeps(section, "fill_sweeps", options.fill_sweeps, named<SweepFill, kSweepFills>);
  section.optional("time_lag", options.time_lag, named<TimeLag, kTimeLags>);
}

// A network works only on the grid of its training, so no size has a default here.
void read_voxels(Section& section, VoxelOptions& options) {
  section.required("range", options.range);
  section.required("voxel_size", options.voxel_size);
  section.optional("form", options.form, named<VoxelForm, kForms>);
  if (options.form == VoxelForm::kDynamic) {
    section.forbid("max_points", "it only with form: padded or mean");
    section.forbid("max_voxels", "it only with form: padded or mean");
  } else {
    section.required("max_points", options.max_points);
    section.required("max_voxels", options.max_voxels);
  }
}

void read_feature(yaml::Value& value, PillarFeature& feature) {
  if (value.kind() != Kind::kMap) return value.read(feature.quantity, parse_pillar_quantity);
  value.read(feature, [](Section& section, PillarFeature& target) {
    section.required("name", target.quantity, parse_pillar_quantity);
    section.optional("shift", target.shift);
    section.optional("scale", target.scale);
  });
}

void read_pillar_features(yaml::Value& value, PillarOptions& options) {
  if (value.kind() == Kind::kMap) return value.refuse("a preset's name, or a list of features");
  if (value.kind() == Kind::kList) return value.read(options.features, read_feature);
  PillarPreset preset{};
  value.read(preset, parse_pillar_preset);
  options.features = pillar_features(preset);
}

void read_output(Section& section, OutputOptions& output) {
  section.optional("frame", output.frame, parse_output_frame);
}

void read_runtime(Section& section, RuntimeConfig& runtime) {
  section.optional("backend", runtime.backend);
  section.optional("threads", runtime.threads);
  section.optional("strategy", runtime.strategy, parse_strategy);
}

void read_capacity(Section& section, CapacityConfig& capacity) {
  section.optional("points", capacity.points);
  section.optional("candidates", capacity.candidates);
  section.optional("growth", capacity.growth, named<Growth, kGrowths>);
}

}  // namespace

void read_config(Section& top, PipelineConfig& config) {
  std::string version;
  top.required("version", version, read_version);
  top.optional("classes", config.classes);
  top.optional("input", config.input, read_input);
  top.optional("sensors", config.sensors, read_sensors);
  top.optional("preprocess", config.preprocess, read_preprocess);
  top.optional("voxels", config.voxels, read_voxels);
  top.optional("pillar_features", config.pillar_features, read_pillar_features);
  top.optional("network", config.network, read_network);
  read_head(top, config);
  read_steps(top, config);
  top.optional("output", config.output, read_output);
  top.optional("runtime", config.runtime, read_runtime);
  top.optional("capacity", config.capacity, read_capacity);
}

}  // namespace sightline
