#include "heads/filter_table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "core/errors.hpp"

namespace sightline {
namespace {

using ClassThresholds = std::map<std::int32_t, float>;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

Status check_threshold(std::string_view name, float threshold) {
  if (!std::isnan(threshold)) return {};
  return invalid_argument("{} is nan, expected a number", name);
}

Status check_thresholds(std::string_view lead, float threshold, const ClassThresholds& by_class) {
  SIGHTLINE_TRY(check_threshold(fmt::format("{}score_threshold", lead), threshold));
  for (const auto& [label, value] : by_class) {
    if (label < 0 || label > kMaxFilterLabel) {
      return invalid_argument("{}class_thresholds: a label is {}, expected 0 to {}", lead, label,
                              kMaxFilterLabel);
    }
    SIGHTLINE_TRY(check_threshold(fmt::format("{}class_thresholds.{}", lead, label), value));
  }
  return {};
}

Status check_filter(const CandidateFilter& filter) {
  SIGHTLINE_TRY(check_thresholds("", filter.score_threshold, filter.class_thresholds));
  if (filter.distance_bands.size() > kMaxDistanceBands) {
    return invalid_argument("distance_bands is a list of {}, expected at most {} bands",
                            filter.distance_bands.size(), kMaxDistanceBands);
  }
  float reached = 0;
  for (std::size_t index = 0; index < filter.distance_bands.size(); ++index) {
    const DistanceBand& band = filter.distance_bands[index];
    const std::string lead = fmt::format("distance_bands.{}.", index);
    if (!(band.up_to > reached)) {
      return invalid_argument("{}up_to is {}, expected above {} metres", lead, band.up_to, reached);
    }
    reached = band.up_to;
    SIGHTLINE_TRY(check_thresholds(lead, band.score_threshold.value_or(0), band.class_thresholds));
  }
  for (int axis = 0; filter.center_range && axis < 3; ++axis) {
    const float least = (*filter.center_range)[axis];
    const float greatest = (*filter.center_range)[axis + 3];
    if (!(least <= greatest)) {
      return invalid_argument("center_range is {} to {} in {}, expected the least value first",
                              least, greatest, "xyz"[axis]);
    }
  }
  return {};
}

std::int32_t labels_in(const ClassThresholds& by_class) {
  return by_class.empty() ? 0 : by_class.rbegin()->first + 1;
}

}  // namespace

Status validate(const CandidateFilter& filter) {
  return catch_out_of_memory([&] { return prefixed("head", check_filter(filter)); });
}

FilterTable::FilterTable(const CandidateFilter& filter, bool strict) {
  std::vector<DistanceBand> bands = filter.distance_bands;
  rule_.has_last_band = !bands.empty();
  if (bands.empty()) bands.emplace_back();
  rule_.band_count = static_cast<int>(bands.size());
  rule_.label_count = labels_in(filter.class_thresholds);
  for (const DistanceBand& band : bands) {
    rule_.label_count = std::max(rule_.label_count, labels_in(band.class_thresholds));
  }

  double* reach = rule_.squared_reach;
  for (const DistanceBand& band : bands) {
    *reach++ = double{band.up_to} * band.up_to;
    const auto row = thresholds_.insert(thresholds_.end(), rule_.label_count + 1,
                                        band.score_threshold.value_or(filter.score_threshold));
    if (!band.score_threshold) {
      for (const auto& [label, threshold] : filter.class_thresholds) row[label] = threshold;
    }
    for (const auto& [label, threshold] : band.class_thresholds) row[label] = threshold;
  }
  if (strict) {
    for (float& threshold : thresholds_) threshold = std::nextafter(threshold, kInfinity);
  }
  rule_.thresholds = thresholds_.data();

  for (int axis = 0; axis < 3; ++axis) {
    rule_.least[axis] = filter.center_range ? (*filter.center_range)[axis] : -kInfinity;
    rule_.greatest[axis] = filter.center_range ? (*filter.center_range)[axis + 3] : kInfinity;
  }
}

float FilterTable::lowest_threshold(std::int32_t label) const {
  float lowest = kInfinity;
  for (int band = 0; band < rule_.band_count; ++band) {
    lowest = std::min(lowest, threshold_of(rule_, band, label));
  }
  return lowest;
}

}  // namespace sightline
