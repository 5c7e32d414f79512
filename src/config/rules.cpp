#include "config/rules.hpp"

#include <set>
#include <utility>

#include "config/network.hpp"
#include "core/enum_names.hpp"
#include "core/grid.hpp"
#include "core/point_access.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "voxel/sensor_options.hpp"

namespace sightline {
namespace {

Status check_classes(const std::vector<std::string>& classes) {
  std::set<std::string> seen;
  for (const std::string& name : classes) {
    const std::size_t index = seen.size();
    if (name.empty() || !seen.insert(class_key(name)).second) {
      return bad_setting(subkey("classes", index), in_quotes(name),
                         "a name that no other class has, in any letter case");
    }
  }
  return {};
}

Status check_pillar_features(const PipelineConfig& config, const PillarOptions& options) {
  if (!config.voxels || config.voxels->form != VoxelForm::kPadded) {
    return bad_setting("pillar_features", "set", "it only with padded voxels");
  }
  // A config has the list of features directly under its key.
  constexpr std::string_view kField = "features";
  Status status = validate(options);
  if (status.key().empty()) return status;
  return with_key(fmt::format("pillar_features{}", status.key().substr(kField.size())), status);
}

Status check_input(const InputConfig& input) {
  constexpr std::string_view kModalities[] = {"lidar", "camera", "radar", "map", "external"};
  for (std::size_t index = 0; index < input.modalities.size(); ++index) {
    SIGHTLINE_TRY(parse_enum<int>(subkey("modalities", index), input.modalities[index], kModalities)
                      .status());
  }
  SIGHTLINE_TRY(within("point_times", check_point_times(input.point_times)));
  return check_range("values_per_point", input.values_per_point, 3, kMaxPointFields);
}

Status check_input_stages(const PipelineConfig& config) {
  SIGHTLINE_TRY(within("input", check_input(config.input)));
  SIGHTLINE_TRY(within("preprocess", validate(config.preprocess)));
  SIGHTLINE_TRY(check_sensors(config.sensors, config.preprocess));
  if (config.voxels) {
    SIGHTLINE_TRY(within("voxels", validate(*config.voxels)));
    SIGHTLINE_TRY(within("voxels", check_near_origin(config.voxels->range)));
  }
  return config.pillar_features ? check_pillar_features(config, *config.pillar_features) : Status();
}

/// Sections that the head would leave without effect.
Status check_fit(const PipelineConfig& config, const HeadSpec& head) {
  if (config.voxels && head.input == HeadInput::kCloud) {
    return bad_setting("voxels", "set", "none, since this head reads points and no voxels");
  }
  if (config.network && head.input != HeadInput::kTensors) {
    return bad_setting("network", "set", "it only with a head that reads tensors");
  }
  return config.network ? check_network(config, *config.network) : Status();
}

}  // namespace

Result<Detector> make_detector(const PipelineConfig& config, const Context& context) {
  SIGHTLINE_TRY(check_classes(config.classes));
  SIGHTLINE_TRY(check_input_stages(config));
  Result<std::unique_ptr<Head>> head = make_head(config, context);
  SIGHTLINE_TRY(head.status());
  const HeadSpec& spec = (*head)->spec();
  SIGHTLINE_TRY(check_fit(config, spec));
  Result<Steps> steps = make_steps({config, spec, context});
  SIGHTLINE_TRY(steps.status());
  SIGHTLINE_TRY(within("output", parse_output_frame(to_string(config.output.frame)).status()));
  SIGHTLINE_TRY(within("runtime", validate(context_options(config.runtime))));
  SIGHTLINE_TRY(check_capacity(config.capacity, config.preprocess));
  return Detector{*std::move(head), *std::move(steps)};
}

Status validate(const PipelineConfig& config) {
  return catch_out_of_memory([&] { return make_detector(config, Context()).status(); });
}

ContextOptions context_options(const RuntimeConfig& runtime) {
  ContextOptions options;
  options.backend = runtime.backend;
  options.threads = runtime.threads;
  return options;
}

Status check_capacity(const CapacityConfig& capacity, const PreprocessOptions& preprocess) {
  const std::int64_t most_points = kMaxPoints / (preprocess.past_sweeps + 1);
  SIGHTLINE_TRY(check_range("capacity.points", capacity.points, 0, most_points));
  return check_range("capacity.candidates", capacity.candidates, 0, kMaxBoxes);
}

}  // namespace sightline
