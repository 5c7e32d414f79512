#include "heads/geometric/shape_keys.hpp"

#include <fmt/core.h>

#include "core/grid.hpp"
#include "core/settings.hpp"
#include "heads/kinds.hpp"

namespace sightline::geometric {
namespace {

constexpr std::size_t kMaxPriors = 256;
constexpr std::size_t kMaxGaps = 8;
constexpr float kLeastSize = 0.01F;
constexpr float kGreatestSize = 100;

Status check_prior(const ClassPrior& prior) {
  if (prior.label < 0) return bad_setting("label", prior.label, "0 or more");
  for (const float extent : prior.size) {
    if (!(extent >= kLeastSize && extent <= kGreatestSize)) {
      return bad_setting("size", bracketed(prior.size), "each from {} to {} metres", kLeastSize,
                         kGreatestSize);
    }
  }
  if (!(prior.spread >= 0.01F && prior.spread <= 1)) {
    return bad_setting("spread", prior.spread, "0.01 to 1");
  }
  if (!(prior.weight > 0 && prior.weight <= 1)) {
    return bad_setting("weight", prior.weight, "above 0 and at most 1");
  }
  return {};
}

Status check_gaps(const std::vector<float>& gaps) {
  SIGHTLINE_TRY(check_length("cluster_gaps", gaps.size(), 1, kMaxGaps));
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    if (!(gaps[i] >= 0 && gaps[i] <= kMaxClusterGap) || (i > 0 && gaps[i] <= gaps[i - 1])) {
      return bad_setting(subkey("cluster_gaps", i), gaps[i], "rising values from 0 to {} metres",
                         kMaxClusterGap);
    }
  }
  return {};
}

}  // namespace

void read_bev(yaml::Section& section, PipelineConfig& config) {
  section.optional("range", config.bev.range);
  section.optional("cell_size", config.bev.cell_size);
  section.optional("ground_cell_size", config.bev.ground_cell_size);
  section.optional("max_ground_slope", config.bev.max_ground_slope);
  section.optional("ground_clearance", config.bev.ground_clearance);
}

void read_shape_keys(yaml::Section& section, const yaml::Classes& classes,
                     GeometricHeadOptions& options) {
  section.required("priors", options.priors, [&](yaml::Section& entry, ClassPrior& prior) {
    entry.required("class", prior.label, classes);
    entry.required("size", prior.size);
    entry.optional("spread", prior.spread);
    entry.optional("weight", prior.weight);
  });
  section.optional("cluster_gaps", options.cluster_gaps);
  section.optional("min_points", options.min_points);
}

Status check_classes_and_bev(const PipelineConfig& config) {
  SIGHTLINE_TRY(check_has_classes(config));
  SIGHTLINE_TRY(within("bev", validate(config.bev)));
  return within("bev", check_near_origin(config.bev.range));
}

Status check_shape_options(const GeometricHeadOptions& options, std::size_t least_priors) {
  SIGHTLINE_TRY(check_length("priors", options.priors.size(), least_priors, kMaxPriors));
  for (std::size_t i = 0; i < options.priors.size(); ++i) {
    SIGHTLINE_TRY(within(subkey("priors", i), check_prior(options.priors[i])));
  }
  if (options.min_points < 3) {
    return bad_setting("min_points", options.min_points, "at least 3");
  }
  return check_gaps(options.cluster_gaps);
}

Status check_prior_labels(const GeometricHeadOptions& options, std::size_t classes) {
  for (std::size_t index = 0; index < options.priors.size(); ++index) {
    SIGHTLINE_TRY(check_label(fmt::format("head.priors.{}.label", index),
                              options.priors[index].label, classes));
  }
  return {};
}

}  // namespace sightline::geometric
