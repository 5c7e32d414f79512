#include "pipeline/nms_chain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "core/room_ahead.hpp"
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

/// New extras get as much room as the scores have, so that they grow no more often.
void gather_extras(const Candidates& source, const std::vector<std::int64_t>& indices,
                   Detections& target) {
  target.extras.resize(source.extras.size());
  for (std::size_t index = 0; index < source.extras.size(); ++index) {
    Extra& extra = target.extras[index];
    extra.name = source.extras[index].name;
    make_room_ahead([&] { extra.values.reserve(target.scores.capacity()); });
    extra.values.resize(indices.size());
    gather(source.extras[index].values.data(), indices, extra.values.data());
  }
}

/// A task's group is its index. A class that is in no task, or is separate, has one of its own.
std::vector<std::int32_t> groups_by_label(const NmsStep& step, const PipelineConfig& config) {
  if (!step.per_task && step.separate_classes.empty()) return {};
  std::vector<std::int32_t> groups(config.classes.size());
  for (const std::int32_t label : step.separate_classes) groups[label] = 1 + label;
  if (!step.per_task) return groups;

  const auto& tasks = config.head.center.tasks;
  const auto task_count = static_cast<std::int32_t>(tasks.size());
  std::iota(groups.begin(), groups.end(), task_count);
  for (std::int32_t task = 0; task < task_count; ++task) {
    for (const std::int32_t label : tasks[task]) groups[label] = task;
  }
  return groups;
}

const GroupLimit* if_set(const GroupLimit& limit) { return limit.is_set() ? &limit : nullptr; }

}  // namespace

NmsChain::Step::Step(const NmsStep& step, const PipelineConfig& config, const Context& context)
    : settings(step), groups(groups_by_label(step, config)) {
  NmsOptions options = nms_options(step, config.runtime);
  for (std::size_t task = 0; task < step.task_thresholds.size(); ++task) {
    options.class_thresholds[static_cast<std::int32_t>(task)] = step.task_thresholds[task];
  }
  rule.assign(options);
  plan = make_plan(options, context);
  plan.rule = rule.get();
  plan.top_k_per_label = if_set(settings.top_k_per_group);
  plan.max_keep_per_label = if_set(settings.max_keep_per_group);
  if (step.dropped_boxes_suppress || step.max_center_distance) {
    plan.sweep = {step.dropped_boxes_suppress, step.max_center_distance.value_or(INFINITY)};
    plan.by_mask = false;
  }
}

Status NmsChain::configure(const PipelineConfig& config, const Context& context) {
  context_ = context;
  const CandidateFilter& filter = config.head;
  score_threshold_ = filter.score_threshold;
  if (!filter.class_thresholds.empty() || !filter.distance_bands.empty() || filter.center_range) {
    filter_ = std::make_unique<FilterTable>(filter);
  }
  for (const NmsStep& step : config.nms) {
    steps_.push_back(std::make_unique<Step>(step, config, context));
    most_kept_ =
        std::min({most_kept_, step.top_k.value_or(kMaxBoxes), step.max_keep.value_or(kMaxBoxes)});
  }
  relabel_ = config.relabel;
  return {};
}

Status NmsChain::reserve(std::int64_t candidates) {
  if (candidates <= reserved_) return {};
  survivors_.reserve(candidates);
  gathered_.reserve(candidates);
  result_.kept.reserve(candidates);
  for (const auto& step : steps_) {
    if (!step->groups.empty()) groups_.reserve(candidates);
    SIGHTLINE_TRY(suppressor_.reserve(step->plan, context_, candidates));
  }
  reserved_ = candidates;
  return {};
}

std::int64_t NmsChain::max_detections(std::int64_t candidates) const {
  return std::min(candidates, most_kept_);
}

Status NmsChain::run(const Candidates& candidates, bool filtered, Detections& detections) {
  SIGHTLINE_TRY(reserve(candidates.size()));
  survivors_.resize(candidates.size());
  if (filtered) {
    std::iota(survivors_.begin(), survivors_.end(), 0);
  } else if (filter_) {
    select_by_filter(candidates, detections.dropped);
  } else {
    select_by_score(candidates.scores, detections.dropped);
  }

  // A step leaves equal scores in the order of their indices, so the next one breaks ties alike.
  bool takes_all = static_cast<std::int64_t>(survivors_.size()) == candidates.size();
  for (const auto& step : steps_) {
    if (survivors_.empty()) break;
    if (!takes_all) gather(candidates, survivors_, gathered_);
    SIGHTLINE_TRY(suppress(*step, takes_all ? candidates : gathered_, detections.dropped));
    takes_all = false;
  }

  gather(candidates, survivors_, detections);
  gather_extras(candidates, survivors_, detections);
  relabel(detections);
  detections.candidate_indices = survivors_;
  detections.candidate_count = candidates.size();
  return {};
}

// A NaN score passes, so that NMS counts its box as invalid.
void NmsChain::select_by_score(const std::vector<float>& scores, DropCounts& dropped) {
  std::size_t count = 0;
  for (std::size_t index = 0; index < scores.size(); ++index) {
    survivors_[count] = static_cast<std::int64_t>(index);
    count += scores[index] < score_threshold_ ? 0 : 1;
  }
  survivors_.resize(count);
  dropped.low_score_boxes += static_cast<std::int64_t>(scores.size() - count);
}

void NmsChain::select_by_filter(const Candidates& candidates, DropCounts& dropped) {
  survivors_.clear();
  for (std::int64_t index = 0; index < candidates.size(); ++index) {
    const Verdict verdict =
        filter_->judge(candidates.boxes[index], candidates.scores[index], candidates.labels[index]);
    if (verdict == Verdict::kLowScore) {
      ++dropped.low_score_boxes;
    } else if (verdict == Verdict::kOutOfRange) {
      ++dropped.out_of_range_boxes;
    } else {
      survivors_.push_back(index);
    }
  }
}

Status NmsChain::suppress(const Step& step, const Candidates& input, DropCounts& dropped) {
  const std::int32_t* groups = step.settings.per_class ? input.labels.data() : nullptr;
  if (!step.groups.empty()) {
    groups_.resize(input.labels.size());
    std::transform(input.labels.begin(), input.labels.end(), groups_.begin(),
                   [&](std::int32_t label) { return step.groups[label]; });
    groups = groups_.data();
  }
  clear(result_);
  SIGHTLINE_TRY(
      suppressor_.run(step.plan, {input.boxes.view(), input.scores.data(), groups}, result_));
  for (std::int64_t& index : result_.kept) index = survivors_[index];
  survivors_.swap(result_.kept);
  dropped.invalid_boxes += result_.invalid;
  dropped.beyond_top_k += result_.beyond_top_k;
  dropped.beyond_max_keep += result_.beyond_max_keep;
  dropped.suppressed += result_.suppressed;
  return {};
}

void NmsChain::relabel(Detections& detections) const {
  const float* dx = detections.boxes.field(BoxField::kDx);
  const float* dy = detections.boxes.field(BoxField::kDy);
  for (std::int64_t index = 0; index < detections.size(); ++index) {
    std::int32_t& label = detections.labels[index];
    const float area = dx[index] * dy[index];
    const auto rule = std::find_if(relabel_.begin(), relabel_.end(), [&](const RelabelRule& it) {
      return it.from == label && area >= it.min_area && area <= it.max_area;
    });
    if (rule != relabel_.end()) label = rule->to;
  }
}

}  // namespace sightline
