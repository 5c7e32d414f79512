#include "sightline/pipeline.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/capacity.hpp"
#include "core/errors.hpp"
#include "core/room_ahead.hpp"
#include "heads/ready_made.hpp"
#include "nms/input_checks.hpp"
#include "pipeline/config_rules.hpp"
#include "pipeline/input_chain.hpp"
#include "pipeline/install.hpp"
#include "pipeline/learned_head.hpp"
#include "pipeline/network_link.hpp"
#include "pipeline/nms_chain.hpp"
#include "pipeline/stopwatch.hpp"
#include "sightline/head_decoder.hpp"

namespace sightline {
namespace {

constexpr std::string_view kOperation = "pipeline";

/// Runs `body`, and `undo` unless that succeeds: after a failure, for want of memory too, and on
/// the way of a network's exception.
template <class Body, class Undo>
Status run_or_undo(const Body& body, const Undo& undo) {
  try {
    Status status = catch_out_of_memory(body);
    if (!status.ok()) undo();
    return status;
  } catch (...) {
    undo();
    throw;
  }
}

}  // namespace

class Pipeline::Impl {
 public:
  Impl(PipelineConfig config, Context context)
      : config_(std::move(config)), context_(std::move(context)), network_(context_) {}

  Status make_stages() {
    SIGHTLINE_TRY(input_.configure(config_, context_));
    if (config_.head.type == HeadType::kGeometric) {
      SIGHTLINE_TRY(install(BevStage::create(config_.bev, context_), bev_));
      SIGHTLINE_TRY(install(GeometricHead::create(config_.head.geometric, context_), head_));
    }
    if (is_learned(config_.head.type)) {
      SIGHTLINE_TRY(install(make_head_decoder(config_.head, context_), decoder_));
      name_extras(candidates_.extras);
    }
    return chain_.configure(config_, context_);
  }

  Status reserve(const CapacityConfig& capacity) {
    SIGHTLINE_TRY(prefixed(kOperation, validate(capacity, config_.preprocess)));
    const auto reserve_all = [&] {
      SIGHTLINE_TRY(reserve_stages(capacity));
      return capacity_.reserve(most_candidates(capacity), capacity.growth, [&](std::int64_t count) {
        candidates_.reserve(count);
        for (Extra& extra : idle_extras_) extra.values.reserve(count);
        return chain_.reserve(count);
      });
    };
    // The stages that did make room must go back to the old limits, which takes no memory.
    SIGHTLINE_TRY(run_or_undo(reserve_all, [&] {
      if (reserved_) (void)catch_out_of_memory([&] { return reserve_stages(*reserved_); });
    }));
    reserved_ = capacity;
    return {};
  }

  Status run(const Frame& frame, Detections& detections) {
    SIGHTLINE_TRY(check_takes_clouds());
    SIGHTLINE_TRY(input_.run(frame));
    return run_or_undo([&] { return detect(input_.prepared(), detections); },
                       [&] { input_.abandon_frame(); });
  }

  /// No `frame` stands for the only one.
  Status run(const HeadTensors& tensors, Detections& detections,
             std::optional<std::int64_t> frame = {}) {
    SIGHTLINE_TRY(check_takes_tensors());
    detections.clear();
    Stopwatch stopwatch;
    SIGHTLINE_TRY(decode(tensors, frame, detections));
    return suppress(/*filtered=*/true, stopwatch, detections);
  }

  Status run(const CandidatesView& boxes, Detections& detections) {
    Stopwatch stopwatch;
    SIGHTLINE_TRY(check_candidates(kOperation, boxes));
    SIGHTLINE_TRY(admit(boxes.boxes.count));
    SIGHTLINE_TRY(copy_ready_made(kOperation, boxes, config_.classes.size(), candidates_));
    if (!candidates_.extras.empty()) idle_extras_.swap(candidates_.extras);
    make_room_ahead([&] { candidates_.reserve(capacity_.count()); });
    detections.clear();  // Only now, since `boxes` may view it.
    return suppress(/*filtered=*/false, stopwatch, detections);
  }

  /// A frame that fails leaves nothing behind.
  template <class Input>
  Status run_or_clear(const Input& input, Detections& detections) {
    return run_or_undo([&] { return run(input, detections); },
                       [&] {
                         detections.clear();
                         candidates_.clear();
                       });
  }

  Status run_batch(const HeadTensors& tensors, std::vector<Detections>& results) {
    const auto run_frames = [&] {
      SIGHTLINE_TRY(check_takes_tensors());
      const Result<std::int64_t> frames = decoder_->batch_size(tensors);
      SIGHTLINE_TRY(frames.status());
      results.resize(*frames);
      for (std::int64_t frame = 0; frame < *frames; ++frame) {
        SIGHTLINE_TRY(run(tensors, results[frame], frame));
      }
      return Status();
    };
    return run_or_undo(run_frames, [&] {
      for (Detections& detections : results) detections.clear();
      candidates_.clear();
    });
  }

  void name_extras(std::vector<Extra>& extras) const {
    if (!decoder_) return;
    for (const std::string& name : decoder_->extra_names()) extras.push_back({name, {}});
  }

  std::int64_t max_detections() const { return chain_.max_detections(capacity_.count()); }
  InputChain& input() { return input_; }
  NetworkLink& network() { return network_; }
  const Candidates& candidates() const { return candidates_; }
  const PipelineConfig& config() const { return config_; }
  const Context& context() const { return context_; }

 private:
  std::int64_t most_candidates(const CapacityConfig& capacity) const {
    if (capacity.candidates != 0) return capacity.candidates;
    if (head_) return head_->max_candidates(input_.merged_points(capacity.points));
    return decoder_ ? decoder_->max_candidates() : 0;
  }

  Status reserve_stages(const CapacityConfig& capacity) {
    SIGHTLINE_TRY(input_.reserve(capacity.points, capacity.growth));
    if (bev_ && head_) {
      const std::int64_t points = input_.merged_points(capacity.points);
      SIGHTLINE_TRY(bev_->reserve(points, capacity.growth));
      SIGHTLINE_TRY(head_->reserve(points, capacity.growth));
      candidates_.reserve(head_->max_candidates(points));
    }
    return decoder_ ? decoder_->reserve(most_candidates(capacity), capacity.growth) : Status();
  }

  Status check_takes_clouds() const {
    if (decoder_ && !network_.connected()) {
      return invalid_argument(
          "{}: the input is a cloud, expected head tensors or boxes, since no network is set",
          kOperation);
    }
    if (decoder_ || head_) return {};
    return invalid_argument("{}: the input is a cloud, expected boxes, since head.type is '{}'",
                            kOperation, to_string(config_.head.type));
  }

  Status check_takes_tensors() const {
    if (decoder_) return {};
    return invalid_argument(
        "{}: the input is head tensors, expected {}boxes, since head.type is '{}'", kOperation,
        head_ ? "a cloud or " : "", to_string(config_.head.type));
  }

  Status detect(const PreparedFrame& frame, Detections& detections) {
    detections.clear();
    detections.dropped = frame.dropped;
    detections.stage_times = frame.stage_times;
    Stopwatch stopwatch;
    if (decoder_) {
      SIGHTLINE_TRY(network_.run(frame));
      detections.stage_times.push_back(stopwatch.lap("network"));
      SIGHTLINE_TRY(decode(network_.outputs(), std::nullopt, detections));
    } else {
      BevMaps maps;
      SIGHTLINE_TRY(bev_->run(frame.points, maps));
      detections.dropped.non_finite_points += maps.non_finite_points;
      detections.dropped.out_of_range_points = maps.out_of_range_points;
      detections.stage_times.push_back(stopwatch.lap("bev"));
      SIGHTLINE_TRY(head_->run(frame.points, maps, candidates_));
      SIGHTLINE_TRY(admit(candidates_.size()));
    }
    return suppress(/*filtered=*/decoder_.has_value(), stopwatch, detections);
  }

  Status decode(const HeadTensors& tensors, std::optional<std::int64_t> frame,
                Detections& detections) {
    if (!idle_extras_.empty()) candidates_.extras.swap(idle_extras_);
    DropCounts left_out;
    SIGHTLINE_TRY(frame ? decoder_->run(tensors, *frame, candidates_, left_out)
                        : decoder_->run(tensors, candidates_, left_out));
    for (const auto cause :
         {&DropCounts::invalid_boxes, &DropCounts::low_score_boxes, &DropCounts::beyond_top_k,
          &DropCounts::out_of_range_boxes, &DropCounts::weak_yaw_boxes}) {
      detections.dropped.*cause = left_out.*cause;
      detections.candidate_count += left_out.*cause;
    }
    return admit(candidates_.size());
  }

  /// The stopwatch has run since the head began.
  Status suppress(bool filtered, Stopwatch& stopwatch, Detections& detections) {
    detections.stage_times.push_back(stopwatch.lap("head"));
    const std::int64_t considered = detections.candidate_count + candidates_.size();
    SIGHTLINE_TRY(chain_.run(candidates_, filtered, detections));
    detections.candidate_count = considered;
    detections.stage_times.push_back(stopwatch.lap("nms"));
    return {};
  }

  /// Leaves candidates_ where it is, since the caller's boxes may view it.
  Status admit(std::int64_t candidates) {
    return capacity_.admit(candidates,
                           [this](std::int64_t count) { return chain_.reserve(count); });
  }

  PipelineConfig config_;
  Context context_;
  InputChain input_;
  /// Both or neither, as the head's type says.
  std::optional<BevStage> bev_;
  std::optional<GeometricHead> head_;
  /// For an anchor or centre head.
  std::optional<HeadDecoder> decoder_;
  NetworkLink network_;
  Capacity capacity_{kOperation, "candidates", kMaxBoxes};
  /// What the last reserve() that succeeded was given.
  std::optional<CapacityConfig> reserved_;
  Candidates candidates_;
  /// The head's extras keep their memory here while the caller's boxes, which have none, go
  /// through.
  std::vector<Extra> idle_extras_;
  NmsChain chain_;
};

Result<Pipeline> Pipeline::create(const PipelineConfig& config) {
  return catch_out_of_memory([&]() -> Result<Pipeline> {
    const Result<Context> context = Context::create(context_options(config.runtime));
    SIGHTLINE_TRY(context.status());
    return create(config, *context);
  });
}

Result<Pipeline> Pipeline::create(const PipelineConfig& config, const Context& context) {
  return catch_out_of_memory([&]() -> Result<Pipeline> {
    SIGHTLINE_TRY(prefixed(kOperation, validate(config)));
    auto impl = std::make_unique<Impl>(config, context);
    SIGHTLINE_TRY(impl->make_stages());
    SIGHTLINE_TRY(impl->reserve(config.capacity));
    return Pipeline(std::move(impl));
  });
}

Pipeline::Pipeline(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Pipeline::Pipeline(Pipeline&& other) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&& other) noexcept = default;
Pipeline::~Pipeline() = default;

Status Pipeline::reserve(const CapacityConfig& capacity) {
  return catch_out_of_memory([&] { return impl_->reserve(capacity); });
}

Result<Detections> Pipeline::make_detections() const {
  return catch_out_of_memory([&]() -> Result<Detections> {
    Detections detections;
    impl_->name_extras(detections.extras);
    detections.reserve(impl_->max_detections());
    return detections;
  });
}

Status Pipeline::run(const Frame& frame, Detections& detections) {
  return impl_->run_or_clear(frame, detections);
}

Status Pipeline::run(const HeadTensors& tensors, Detections& detections) {
  return impl_->run_or_clear(tensors, detections);
}

Status Pipeline::run_batch(const HeadTensors& tensors, std::vector<Detections>& results) {
  return impl_->run_batch(tensors, results);
}

void Pipeline::set_network(std::shared_ptr<Network> network) {
  impl_->network().connect(std::move(network));
}

Status Pipeline::run(const CandidatesView& candidates, Detections& detections) {
  return impl_->run_or_clear(candidates, detections);
}

Status Pipeline::prepare(const Frame& frame) { return impl_->input().run(frame); }
const PreparedFrame& Pipeline::prepared() const { return impl_->input().prepared(); }
void Pipeline::reset() { impl_->input().reset(); }

const Candidates& Pipeline::candidates() const { return impl_->candidates(); }
const PipelineConfig& Pipeline::config() const { return impl_->config(); }
const Context& Pipeline::context() const { return impl_->context(); }

}  // namespace sightline
