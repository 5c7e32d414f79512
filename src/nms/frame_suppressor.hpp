// NMS of one frame: order, stage, suppress, report.
#pragma once

#include <cstdint>
#include <memory>

#include "core/scratch.hpp"
#include "kernels/cpu/neighbour_grid.hpp"
#include "nms/mask_route.hpp"
#include "nms/region_route.hpp"
#include "nms/score_order.hpp"
#include "nms/staged_boxes.hpp"
#include "sightline/nms.hpp"

namespace sightline {

/// Checked NmsOptions, with the strategy chosen.
struct NmsPlan {
  PairRule rule;
  bool by_mask = false;
  std::int32_t top_k = 0;
  std::int32_t max_keep = 0;
  bool record_suppressors = false;
};

/// The working memory of one thread.
class FrameSuppressor {
 public:
  /// May throw std::bad_alloc.
  Status reserve(const NmsPlan& plan, const Context& context, std::int64_t boxes);

  /// The candidates are checked and have room; `result` is empty. May throw std::bad_alloc if
  /// its vectors must grow.
  Status run(const NmsPlan& plan, const CandidatesView& candidates, NmsResult& result);

 private:
  void select(const NmsPlan& plan, const CandidatesView& candidates, NmsResult& result);
  void report(const Survivors& survivors, NmsResult& result) const;

  ScoreOrder order_;
  StagedBoxes staged_;
  Scratch<std::int32_t> kept_;
  Scratch<std::int32_t> suppressor_;
  cpu::NeighbourGrid grid_;
  RegionRoute region_route_;
  std::unique_ptr<MaskRoute> mask_route_;
};

}  // namespace sightline
