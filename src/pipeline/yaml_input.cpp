#include "pipeline/yaml_input.hpp"

#include "core/errors.hpp"

namespace sightline {
namespace {

using yaml::Section;
using Kind = yaml::TreeNode::Kind;

Result<CoordinateFrame> parse_frame(std::string_view name) {
  if (name == "sensor") return CoordinateFrame::kSensor;
  if (name == "model") return CoordinateFrame::kModel;
  return invalid_argument("expected sensor or model");
}

Result<TimeLag> parse_time_lag(std::string_view name) {
  if (name == "auto") return TimeLag::kAuto;
  if (name == "stamps") return TimeLag::kStamps;
  if (name == "input") return TimeLag::kInput;
  return invalid_argument("expected auto, stamps or input");
}

Result<VoxelForm> parse_form(std::string_view name) {
  if (name == "padded") return VoxelForm::kPadded;
  if (name == "mean") return VoxelForm::kMean;
  if (name == "dynamic") return VoxelForm::kDynamic;
  return invalid_argument("expected padded, mean or dynamic");
}

void read_pose(Section& section, Pose& pose) {
  section.optional("translation", pose.translation);
  section.optional("rotation_wxyz", pose.rotation_wxyz);
}

void read_ego_box(Section& section, EgoBox& box) {
  section.required("range", box.range);
  section.optional("frame", box.frame, parse_frame);
  section.optional("past_sweeps_only", box.past_sweeps_only);
}

void read_preprocess(Section& section, PreprocessOptions& options) {
  section.optional("model_from_sensor", options.model_from_sensor, read_pose);
  section.optional("intensity_scale", options.intensity_scale);
  section.optional("ego_box", options.ego_box, read_ego_box);
  section.optional("past_sweeps", options.past_sweeps);
  section.optional("max_sweep_age", options.max_sweep_age);
  section.optional("time_lag", options.time_lag, parse_time_lag);
}

// A network works only on the grid of its training, so no size has a default here.
void read_voxels(Section& section, VoxelOptions& options) {
  section.required("range", options.range);
  section.required("voxel_size", options.voxel_size);
  section.optional("form", options.form, parse_form);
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

}  // namespace

void read_input_stages(Section& section, PipelineConfig& config) {
  section.optional("preprocess", config.preprocess, read_preprocess);
  section.optional("voxels", config.voxels, read_voxels);
  section.optional("pillar_features", config.pillar_features, read_pillar_features);
}

}  // namespace sightline
