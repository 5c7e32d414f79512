#include "nms/frame_suppressor.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace sightline {
namespace {

/// Regions decide boxes out of order, so they serve only when the order has no further use.
bool suits_regions(const NmsPlan& plan, std::int64_t boxes) {
  return boxes >= kLeastRegionBoxes && !plan.by_mask && !plan.record_suppressors &&
         plan.top_k >= boxes && plan.max_keep >= boxes;
}

}  // namespace

Status FrameSuppressor::reserve(const NmsPlan& plan, const Context& context, std::int64_t boxes) {
  order_.reserve(boxes);
  staged_.reserve(boxes);
  const std::int64_t selected = std::min<std::int64_t>(boxes, plan.top_k);
  kept_.reserve(selected);
  if (plan.record_suppressors) suppressor_.reserve(selected);
  if (!plan.by_mask) {
    grid_.reserve(selected);
    if (!plan.record_suppressors && selected >= kLeastRegionBoxes) region_route_.reserve(selected);
    return {};
  }
  if (!mask_route_) mask_route_ = std::make_unique<MaskRoute>(context);
  return mask_route_->reserve(selected);
}

Status FrameSuppressor::run(const NmsPlan& plan, const CandidatesView& candidates,
                            NmsResult& result) {
  if (candidates.boxes.count == 0) return {};
  if (suits_regions(plan, candidates.boxes.count) &&
      region_route_.run(plan.rule, candidates, {order_, staged_, grid_}, result)) {
    return {};
  }
  if (plan.record_suppressors) result.suppressed_by.assign(candidates.boxes.count, -1);
  select(plan, candidates, result);
  const BoxColumns& boxes = staged_.columns();
  if (boxes.count == 0) return {};

  Survivors survivors{plan.max_keep, kept_.data()};
  if (plan.record_suppressors) {
    survivors.suppressor = suppressor_.data();
    std::fill_n(survivors.suppressor, boxes.count, -1);
  }
  if (plan.by_mask) {
    SIGHTLINE_TRY(mask_route_->run(boxes, candidates.boxes.type, plan.rule, survivors));
  } else {
    grid_.build(boxes, plan.rule);
    cpu::suppress_greedily(grid_, survivors);
  }
  report(survivors, result);
  return {};
}

/// Stages the top_k best valid boxes in visiting order.
void FrameSuppressor::select(const NmsPlan& plan, const CandidatesView& candidates,
                             NmsResult& result) {
  const std::int32_t scored = order_.sort(candidates.scores);
  if (staged_.stage(plan.rule.metric, candidates.boxes, candidates.labels, order_.indices(),
                    scored) != 0) {
    staged_.remove_invalid(order_.indices());
  }
  const std::int32_t valid = staged_.columns().count;
  if (valid > plan.top_k) staged_.truncate(plan.top_k);
  result.invalid = candidates.boxes.count - valid;
  result.beyond_top_k = valid - staged_.columns().count;
}

/// From ranks back to the caller's indices.
void FrameSuppressor::report(const Survivors& survivors, NmsResult& result) const {
  const std::int32_t* index_of_rank = order_.indices();
  const std::int32_t count = staged_.columns().count;
  result.kept.resize(survivors.kept_count);
  std::transform(survivors.kept, survivors.kept + survivors.kept_count, result.kept.begin(),
                 [&](std::int32_t rank) { return index_of_rank[rank]; });
  for (std::int32_t rank = 0; survivors.suppressor && rank < count; ++rank) {
    const std::int32_t by = survivors.suppressor[rank];
    if (by >= 0) result.suppressed_by[index_of_rank[rank]] = index_of_rank[by];
  }
  result.beyond_max_keep = survivors.beyond_max_keep;
  result.suppressed = count - survivors.kept_count - survivors.beyond_max_keep;
}

}  // namespace sightline
