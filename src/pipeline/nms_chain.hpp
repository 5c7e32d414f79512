// From candidates to detections: the score threshold, then each NMS step on what is left.
#pragma once

#include <cstdint>
#include <vector>

#include "sightline/config.hpp"
#include "sightline/detections.hpp"
#include "sightline/nms.hpp"

namespace sightline {

/// Any call may throw std::bad_alloc.
class NmsChain {
 public:
  /// Called once, with a valid config.
  Status configure(const PipelineConfig& config, const Context& context);
  Status reserve(std::int64_t candidates);

  /// The most detections that so many candidates can give.
  std::int64_t max_detections(std::int64_t candidates) const;

  /// `candidates` have labels. Fills the boxes of an empty `detections` and their counts.
  Status run(const Candidates& candidates, Detections& detections);

 private:
  struct Step {
    Nms nms;
    bool per_class;
  };

  void select_by_score(const std::vector<float>& scores);
  Status suppress(Step& step, CandidatesView input, DropCounts& dropped);

  float score_threshold_ = 0;
  std::vector<Step> steps_;
  /// No more than this many get past every top_k and max_keep.
  std::int64_t most_kept_ = kMaxBoxes;
  /// The indices of the candidates that are still in the running, and a dense copy of them.
  std::vector<std::int64_t> survivors_;
  Candidates gathered_;
  NmsResult result_;
};

}  // namespace sightline
