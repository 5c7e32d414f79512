// From candidates to detections: the filter, each NMS step on what is left, then relabelling.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "heads/filter_table.hpp"
#include "nms/checked_rule.hpp"
#include "nms/frame_suppressor.hpp"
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

  /// `candidates` have labels, which are indices into the classes if there are any. `filtered`
  /// says that they have passed the head's CandidateFilter already. Sets the boxes of `detections`,
  /// their values and candidate_count, and adds to its drop counts.
  Status run(const Candidates& candidates, bool filtered, Detections& detections);

 private:
  struct Step {
    Step(const NmsStep& step, const PipelineConfig& config, const Context& context);

    NmsStep settings;
    CheckedRule rule;
    /// Points into the two above.
    NmsPlan plan;
    /// By label, for steps whose groups are not single classes. Only boxes of one group pair.
    std::vector<std::int32_t> groups;
  };

  void select_by_score(const std::vector<float>& scores, DropCounts& dropped);
  void select_by_filter(const Candidates& candidates, DropCounts& dropped);
  Status suppress(const Step& step, const Candidates& input, DropCounts& dropped);
  void relabel(Detections& detections) const;

  Context context_;
  float score_threshold_ = 0;
  /// Null if the filter is no more than that threshold.
  std::unique_ptr<FilterTable> filter_;
  std::vector<std::unique_ptr<Step>> steps_;
  std::vector<RelabelRule> relabel_;
  /// No more than this many get past every limit.
  std::int64_t most_kept_ = kMaxBoxes;

  std::int64_t reserved_ = 0;
  /// The indices of the candidates that are still in the running, and a dense copy of them.
  std::vector<std::int64_t> survivors_;
  Candidates gathered_;
  std::vector<std::int32_t> groups_;
  FrameSuppressor suppressor_;
  NmsResult result_;
};

}  // namespace sightline
