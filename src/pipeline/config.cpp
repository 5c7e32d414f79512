// The rules of a config. Messages start with the dotted path of the key at fault.
#include "sightline/config.hpp"

#include <set>

#include "core/enum_names.hpp"
#include "core/errors.hpp"
#include "core/point_access.hpp"
#include "pipeline/config_rules.hpp"
#include "pipeline/nms_rules.hpp"
#include "pipeline/yaml_network.hpp"

namespace sightline {
namespace {

constexpr std::string_view kHeadTypeNames[] = {"boxes", "geometric", "anchor", "center"};

Status check_classes(const std::vector<std::string>& classes) {
  std::set<std::string_view> seen;
  for (const std::string& name : classes) {
    const std::size_t index = seen.size();
    if (name.empty() || !seen.insert(name).second) {
      return invalid_argument("classes.{} is '{}', expected a name that no other class has", index,
                              name);
    }
  }
  return {};
}

Status check_input_stages(const PipelineConfig& config) {
  SIGHTLINE_TRY(within("preprocess.", validate(config.preprocess)));
  if (config.voxels && config.head.type == HeadType::kGeometric) {
    return invalid_argument("voxels is set, expected none, since a geometric head reads no voxels");
  }
  if (config.voxels) SIGHTLINE_TRY(within("voxels.", validate(*config.voxels)));
  if (!config.pillar_features) return {};
  if (!config.voxels || config.voxels->form != VoxelForm::kPadded) {
    return invalid_argument("pillar_features is set, expected it only with padded voxels");
  }
  return within("pillar_features: ", validate(*config.pillar_features));
}

Status check_geometric(const PipelineConfig& config) {
  SIGHTLINE_TRY(within("bev.", validate(config.bev)));
  SIGHTLINE_TRY(within("head.", validate(config.head.geometric)));
  const std::vector<ClassPrior>& priors = config.head.geometric.priors;
  for (std::size_t index = 0; index < priors.size(); ++index) {
    SIGHTLINE_TRY(check_range(fmt::format("head.priors.{}.label", index), priors[index].label, 0,
                              last_label(config)));
  }
  return {};
}

/// One above 1 would be a percentage, and silently drop every box.
Status check_probabilities(std::string_view lead, float threshold,
                           const std::map<std::int32_t, float>& by_class) {
  constexpr std::string_view kRule = "expected at most 1, as scores come from a sigmoid";
  if (threshold > 1)
    return invalid_argument("{}.score_threshold is {}, {}", lead, threshold, kRule);
  for (const auto& [label, value] : by_class) {
    if (value <= 1) continue;
    return invalid_argument("{}.class_thresholds.{} is {}, {}", lead, label, value, kRule);
  }
  return {};
}

Status check_learned(const PipelineConfig& config, const DenseHeadOptions& options) {
  for (int axis = 0; config.voxels && axis < 2; ++axis) {
    const std::array<float, 6>& input = config.voxels->range;
    if (options.range[axis] == input[axis] && options.range[axis + 3] == input[axis + 3]) continue;
    return invalid_argument("head.range is {} to {} in {}, expected {} to {} as in voxels.range",
                            options.range[axis], options.range[axis + 3], "xy"[axis], input[axis],
                            input[axis + 3]);
  }
  if (!options.sigmoid) return {};
  const CandidateFilter& filter = config.head;
  for (std::size_t index = 0; index < filter.distance_bands.size(); ++index) {
    const DistanceBand& band = filter.distance_bands[index];
    SIGHTLINE_TRY(check_probabilities(fmt::format("head.distance_bands.{}", index),
                                      band.score_threshold.value_or(0), band.class_thresholds));
  }
  return check_probabilities("head", filter.score_threshold, filter.class_thresholds);
}

Status check_anchor(const PipelineConfig& config) {
  SIGHTLINE_TRY(check_range("classes: the count", last_label(config) + 1, 1, kMaxHeadClasses));
  SIGHTLINE_TRY(within("head.", validate(config.head.anchor)));
  SIGHTLINE_TRY(check_learned(config, config.head.anchor));
  return check_range("head.class_count", config.head.anchor.class_count, 1, last_label(config) + 1);
}

Status check_center(const PipelineConfig& config) {
  SIGHTLINE_TRY(within("head.", validate(config.head.center)));
  SIGHTLINE_TRY(check_learned(config, config.head.center));
  for (const std::vector<std::int32_t>& task : config.head.center.tasks) {
    for (const std::int32_t label : task) {
      SIGHTLINE_TRY(check_range("head.tasks: a label", label, 0, last_label(config)));
    }
  }
  return {};
}

Status check_head(const PipelineConfig& config) {
  const HeadType type = config.head.type;
  SIGHTLINE_TRY(within("head.", validate(static_cast<const CandidateFilter&>(config.head))));
  if (type == HeadType::kBoxes) return {};
  if (config.classes.empty()) {
    return invalid_argument("classes is empty, expected the names of the head's labels");
  }
  if (type == HeadType::kGeometric) return check_geometric(config);
  return type == HeadType::kAnchor ? check_anchor(config) : check_center(config);
}

}  // namespace

Status within(std::string_view lead, const Status& status) {
  if (status.ok()) return status;
  std::string_view message = status.message();
  const std::size_t colon = message.find(": ");
  if (colon < message.find(" is ")) message.remove_prefix(colon + 2);
  return failure(status.code(), "{}{}", lead, message);
}

Status check_range(std::string_view name, std::int64_t value, std::int64_t least,
                   std::int64_t most) {
  if (value >= least && value <= most) return {};
  return invalid_argument("{} is {}, expected {} to {}", name, value, least, most);
}

std::int64_t last_label(const PipelineConfig& config) {
  return static_cast<std::int64_t>(config.classes.size()) - 1;
}

std::string_view to_string(HeadType type) { return enum_name(type, kHeadTypeNames); }

Result<HeadType> parse_head_type(std::string_view name) {
  return parse_enum<HeadType>("head type", name, kHeadTypeNames);
}

ContextOptions context_options(const RuntimeConfig& runtime) {
  ContextOptions options;
  options.backend = runtime.backend;
  options.threads = runtime.threads;
  return options;
}

Status validate(const CapacityConfig& capacity, const PreprocessOptions& preprocess) {
  const std::int64_t most_points = kMaxPoints / (preprocess.past_sweeps + 1);
  SIGHTLINE_TRY(check_range("capacity.points", capacity.points, 0, most_points));
  return check_range("capacity.candidates", capacity.candidates, 0, kMaxBoxes);
}

Status validate(const PipelineConfig& config) {
  return catch_out_of_memory([&] {
    SIGHTLINE_TRY(check_classes(config.classes));
    SIGHTLINE_TRY(
        check_range("input.values_per_point", config.input.values_per_point, 3, kMaxPointFields));
    SIGHTLINE_TRY(check_input_stages(config));
    SIGHTLINE_TRY(check_network(config));
    SIGHTLINE_TRY(check_head(config));
    SIGHTLINE_TRY(check_nms(config));
    SIGHTLINE_TRY(within("runtime.", validate(context_options(config.runtime))));
    return validate(config.capacity, config.preprocess);
  });
}

}  // namespace sightline
