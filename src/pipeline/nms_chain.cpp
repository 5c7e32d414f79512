#include "pipeline/nms_chain.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "pipeline/nms_rules.hpp"

namespace sightline {
namespace {

template <class T>
void gather(const T* values, const std::vector<std::int64_t>& indices, T* gathered) {
  for (const std::int64_t index : indices) *gathered++ = values[index];
}

/// `target` is a Candidates or a Detections.
template <class Target>
void gather(const Candidates& source, const std::vector<std::int64_t>& indices, Target& target) {
  target.boxes.resize(static_cast<std::int64_t>(indices.size()));
  target.scores.resize(indices.size());
  target.labels.resize(indices.size());
  for (int row = 0; row < kBoxFields; ++row) {
    const auto field = static_cast<BoxField>(row);
    gather(source.boxes.field(field), indices, target.boxes.field(field));
  }
  gather(source.scores.data(), indices, target.scores.data());
  gather(source.labels.data(), indices, target.labels.data());
}

}  // namespace

Status NmsChain::configure(const PipelineConfig& config, const Context& context) {
  score_threshold_ = config.head.score_threshold;
  for (const NmsStep& step : config.nms) {
    Result<Nms> nms = Nms::create(nms_options(step, config.runtime), context);
    SIGHTLINE_TRY(nms.status());
    steps_.push_back({*std::move(nms), step.per_class});
    most_kept_ =
        std::min({most_kept_, step.top_k.value_or(kMaxBoxes), step.max_keep.value_or(kMaxBoxes)});
  }
  return {};
}

Status NmsChain::reserve(std::int64_t candidates) {
  survivors_.reserve(candidates);
  gathered_.reserve(candidates);
  result_.kept.reserve(candidates);
  for (Step& step : steps_) SIGHTLINE_TRY(step.nms.reserve(candidates));
  return {};
}

std::int64_t NmsChain::max_detections(std::int64_t candidates) const {
  return std::min(candidates, most_kept_);
}

Status NmsChain::run(const Candidates& candidates, Detections& detections) {
  select_by_score(candidates.scores);
  const std::int64_t low_scores = candidates.size() - static_cast<std::int64_t>(survivors_.size());

  // A step leaves equal scores in the order of their indices, so the next one breaks ties alike.
  bool takes_all = low_scores == 0;
  for (Step& step : steps_) {
    if (survivors_.empty()) break;
    if (!takes_all) gather(candidates, survivors_, gathered_);
    SIGHTLINE_TRY(suppress(step, (takes_all ? candidates : gathered_).view(), detections.dropped));
    takes_all = false;
  }

  gather(candidates, survivors_, detections);
  detections.candidate_indices = survivors_;
  detections.candidate_count = candidates.size();
  detections.dropped.low_score_boxes += low_scores;
  return {};
}

// A NaN score passes, so that NMS counts its box as invalid.
void NmsChain::select_by_score(const std::vector<float>& scores) {
  survivors_.resize(scores.size());
  std::size_t count = 0;
  for (std::size_t index = 0; index < scores.size(); ++index) {
    survivors_[count] = static_cast<std::int64_t>(index);
    count += scores[index] < score_threshold_ ? 0 : 1;
  }
  survivors_.resize(count);
}

Status NmsChain::suppress(Step& step, CandidatesView input, DropCounts& dropped) {
  if (!step.per_class) input.labels = {};
  SIGHTLINE_TRY(step.nms.run(input, result_));
  for (std::int64_t& index : result_.kept) index = survivors_[index];
  survivors_.swap(result_.kept);
  dropped.invalid_boxes += result_.invalid;
  dropped.beyond_top_k += result_.beyond_top_k;
  dropped.beyond_max_keep += result_.beyond_max_keep;
  dropped.suppressed += result_.suppressed;
  return {};
}

}  // namespace sightline
