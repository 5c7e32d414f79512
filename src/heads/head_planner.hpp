// From a head's checked options to what its kernels and its binding need.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "heads/filter_table.hpp"
#include "heads/head_tensor_list.hpp"
#include "kernels/common/head_plan.hpp"

namespace sightline {

struct PlannedHead {
  MapShape shape;
  /// The plan points into it.
  FilterTable filter;
  std::unique_ptr<HeadPlan> plan;
  std::vector<ExpectedTensor> tensors;
  std::vector<std::string> extra_names;
  std::int64_t max_candidates = 0;
};

/// The arguments are valid. Both throw std::bad_alloc.
PlannedHead plan_head(const AnchorHeadOptions& options, const CandidateFilter& filter);
PlannedHead plan_head(const CenterHeadOptions& options, const CandidateFilter& filter);

}  // namespace sightline
