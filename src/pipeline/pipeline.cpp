#include "sightline/pipeline.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/capacity.hpp"
#include "core/errors.hpp"
#include "heads/ready_made.hpp"
#include "nms/input_checks.hpp"
#include "pipeline/config_rules.hpp"
#include "pipeline/input_chain.hpp"
#include "pipeline/install.hpp"
#include "pipeline/nms_chain.hpp"
#include "pipeline/stopwatch.hpp"

namespace sightline {
namespace {

constexpr std::string_view kOperation = "pipeline";

}  // namespace

class Pipeline::Impl {
 public:
  Impl(PipelineConfig config, Context context)
      : config_(std::move(config)), context_(std::move(context)) {}

  Status make_stages() {
    SIGHTLINE_TRY(input_.configure(config_, context_));
    if (config_.head.type == HeadType::kGeometric) {
      SIGHTLINE_TRY(install(BevStage::create(config_.bev, context_), bev_));
      SIGHTLINE_TRY(install(GeometricHead::create(config_.head.geometric, context_), head_));
    }
    return chain_.configure(config_, context_);
  }

  Status reserve(const CapacityConfig& capacity) {
    SIGHTLINE_TRY(prefixed(kOperation, validate(capacity, config_.preprocess)));
    SIGHTLINE_TRY(input_.reserve(capacity.points, capacity.growth));
    std::int64_t candidates = capacity.candidates;
    if (bev_ && head_) {
      const std::int64_t points = input_.merged_points(capacity.points);
      SIGHTLINE_TRY(bev_->reserve(points, capacity.growth));
      SIGHTLINE_TRY(head_->reserve(points, capacity.growth));
      const std::int64_t proposals = head_->max_candidates(points);
      candidates_.reserve(proposals);
      if (candidates == 0) candidates = std::min(proposals, kMaxBoxes);
    }
    return capacity_.reserve(candidates, capacity.growth, [this](std::int64_t count) {
      candidates_.reserve(count);
      return chain_.reserve(count);
    });
  }

  Status run(const Frame& frame, Detections& detections) {
    if (!bev_ || !head_) {
      return invalid_argument("{}: the input is a cloud, expected boxes, since head.type is '{}'",
                              kOperation, to_string(config_.head.type));
    }
    SIGHTLINE_TRY(input_.run(frame));
    Status status = catch_out_of_memory([&] { return detect(input_.prepared(), detections); });
    if (!status.ok()) input_.abandon_frame();
    return status;
  }

  Status detect(const PreparedFrame& frame, Detections& detections) {
    start(detections);
    detections.dropped = frame.dropped;
    detections.stage_times = frame.stage_times;
    Stopwatch stopwatch;

    BevMaps maps;
    SIGHTLINE_TRY(bev_->run(frame.points, maps));
    detections.dropped.non_finite_points += maps.non_finite_points;
    detections.dropped.out_of_range_points = maps.out_of_range_points;
    detections.stage_times.push_back(stopwatch.lap("bev"));

    SIGHTLINE_TRY(head_->run(frame.points, maps, candidates_));
    SIGHTLINE_TRY(admit(candidates_.size()));
    detections.stage_times.push_back(stopwatch.lap("head"));

    return suppress(stopwatch, detections);
  }

  Status run(const CandidatesView& boxes, Detections& detections) {
    Stopwatch stopwatch;
    SIGHTLINE_TRY(check_candidates(kOperation, boxes));
    SIGHTLINE_TRY(admit(boxes.boxes.count));
    SIGHTLINE_TRY(copy_ready_made(kOperation, boxes, config_.classes.size(), candidates_));
    candidates_.reserve(capacity_.count());
    start(detections);  // Only now, since `boxes` may view it.
    detections.stage_times.push_back(stopwatch.lap("head"));

    return suppress(stopwatch, detections);
  }

  /// A frame that fails, for want of memory too, leaves nothing behind.
  template <class Input>
  Status run_or_clear(const Input& input, Detections& detections) {
    Status status = catch_out_of_memory([&] { return run(input, detections); });
    if (!status.ok()) {
      detections.clear();
      candidates_.clear();
    }
    return status;
  }

  std::int64_t max_detections() const { return chain_.max_detections(capacity_.count()); }
  InputChain& input() { return input_; }
  const Candidates& candidates() const { return candidates_; }
  const PipelineConfig& config() const { return config_; }
  const Context& context() const { return context_; }

 private:
  static void start(Detections& detections) {
    detections.clear();
    detections.extras.clear();
  }

  Status suppress(Stopwatch& stopwatch, Detections& detections) {
    SIGHTLINE_TRY(chain_.run(candidates_, false, detections));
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
  Capacity capacity_{kOperation, "candidates", kMaxBoxes};
  Candidates candidates_;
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
    detections.reserve(impl_->max_detections());
    return detections;
  });
}

Status Pipeline::run(const Frame& frame, Detections& detections) {
  return impl_->run_or_clear(frame, detections);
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
