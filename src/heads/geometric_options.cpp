#include "core/errors.hpp"
#include "sightline/geometric_head.hpp"

namespace sightline {
namespace {

constexpr std::size_t kMaxPriors = 256;
constexpr std::size_t kMaxGaps = 8;
constexpr float kLeastSize = 0.01F;
constexpr float kGreatestSize = 100;

Status check_prior(const ClassPrior& prior) {
  if (prior.label < 0) return invalid_argument("label is {}, expected 0 or more", prior.label);
  for (const float extent : prior.size) {
    if (!(extent >= kLeastSize && extent <= kGreatestSize)) {
      return invalid_argument("size is [{}, {}, {}], expected each from {} to {} metres",
                              prior.size[0], prior.size[1], prior.size[2], kLeastSize,
                              kGreatestSize);
    }
  }
  if (!(prior.spread >= 0.01F && prior.spread <= 1)) {
    return invalid_argument("spread is {}, expected 0.01 to 1", prior.spread);
  }
  if (!(prior.weight > 0 && prior.weight <= 1)) {
    return invalid_argument("weight is {}, expected above 0 and at most 1", prior.weight);
  }
  return {};
}

Status check_gaps(const std::vector<float>& gaps) {
  if (gaps.empty() || gaps.size() > kMaxGaps) {
    return invalid_argument("cluster_gaps is a list of {}, expected 1 to {} values", gaps.size(),
                            kMaxGaps);
  }
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    if (!(gaps[i] >= 0 && gaps[i] <= kMaxClusterGap) || (i > 0 && gaps[i] <= gaps[i - 1])) {
      return invalid_argument("cluster_gaps.{} is {}, expected rising values from 0 to {} metres",
                              i, gaps[i], kMaxClusterGap);
    }
  }
  return {};
}

Status check_options(const GeometricHeadOptions& options) {
  if (options.priors.empty() || options.priors.size() > kMaxPriors) {
    return invalid_argument("priors is a list of {}, expected 1 to {} priors",
                            options.priors.size(), kMaxPriors);
  }
  for (std::size_t i = 0; i < options.priors.size(); ++i) {
    SIGHTLINE_TRY(prefixed(fmt::format("priors.{}", i), check_prior(options.priors[i])));
  }
  if (options.min_points < 3) {
    return invalid_argument("min_points is {}, expected at least 3", options.min_points);
  }
  return check_gaps(options.cluster_gaps);
}

}  // namespace

Status validate(const GeometricHeadOptions& options) {
  return catch_out_of_memory([&] { return prefixed("head", check_options(options)); });
}

}  // namespace sightline
