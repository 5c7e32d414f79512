// The public face of Pipeline::Impl.
#include "sightline/pipeline.hpp"

#include <utility>

#include "core/errors.hpp"
#include "pipeline/pipeline_impl.hpp"
#include "pipeline/undo.hpp"

namespace sightline {

Result<Pipeline> Pipeline::create(const PipelineConfig& config) {
  return catch_out_of_memory([&]() -> Result<Pipeline> {
    const Result<Context> context = Context::create(context_options(config.runtime));
    SIGHTLINE_TRY(context.status());
    return create(config, *context);
  });
}

Result<Pipeline> Pipeline::create(const PipelineConfig& config, const Context& context) {
  return catch_out_of_memory([&]() -> Result<Pipeline> {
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
  return catch_out_of_memory([&]() -> Result<Detections> { return impl_->make_detections(); });
}

void Pipeline::set_network(std::shared_ptr<Network> network) {
  impl_->network.connect(std::move(network));
}

Status Pipeline::set(const LiveSettings& settings) {
  return catch_out_of_memory([&] { return impl_->set(settings); });
}

Status Pipeline::run(const Frame& frame, Detections& detections) {
  return impl_->run({{frame.stamp_ns, frame.world_from_sensor}, &frame}, detections);
}

Status Pipeline::run_clouds(const RigFrame& frame, Detections& detections) {
  const Frame whole = frame_of_rig(frame);
  return impl_->run({whole, &whole, {}, /*is_queued=*/false, &frame.scans}, detections);
}

Status Pipeline::run(const HeadTensors& tensors, Detections& detections) {
  return run(tensors, {}, detections);
}

Status Pipeline::run(const HeadTensors& tensors, const FrameContext& frame,
                     Detections& detections) {
  return impl_->run({frame, nullptr, {nullptr, nullptr, &tensors}}, detections);
}

Status Pipeline::run(const HeadTensors& tensors, std::int64_t index, const FrameContext& frame,
                     Detections& detections) {
  return impl_->run({frame, nullptr, {nullptr, nullptr, &tensors, index}}, detections);
}

Status Pipeline::run(const CandidatesView& candidates, Detections& detections) {
  return impl_->run({candidates.frame, nullptr, {&candidates}}, detections);
}

Status Pipeline::enqueue(const HeadTensors& tensors) {
  return catch_out_of_memory([&] { return impl_->enqueue(tensors, std::nullopt); });
}

Status Pipeline::enqueue(const HeadTensors& tensors, std::int64_t index) {
  return catch_out_of_memory([&] { return impl_->enqueue(tensors, index); });
}

Status Pipeline::collect(Detections& detections) { return collect({}, detections); }

Status Pipeline::collect(const FrameContext& frame, Detections& detections) {
  return impl_->collect(frame, detections);
}

Result<std::int64_t> Pipeline::batch_size(const HeadTensors& tensors) const {
  return catch_out_of_memory([&] { return impl_->batch_size(tensors); });
}

Status Pipeline::run_batch(const HeadTensors& tensors, std::vector<Detections>& results) {
  return run_batch(tensors, {}, results);
}

Status Pipeline::run_batch(const HeadTensors& tensors, const std::vector<FrameContext>& frames,
                           std::vector<Detections>& results) {
  const auto run_frames = [&] {
    const Result<std::int64_t> count = impl_->batch_size(tensors);
    SIGHTLINE_TRY(count.status());
    if (!frames.empty() && static_cast<std::int64_t>(frames.size()) != *count) {
      return invalid_argument(
          "pipeline: there are {} stamps and poses, expected {} as in the batch", frames.size(),
          *count);
    }
    results.resize(*count);
    for (std::int64_t index = 0; index < *count; ++index) {
      SIGHTLINE_TRY(
          run(tensors, index, frames.empty() ? FrameContext() : frames[index], results[index]));
    }
    return Status();
  };
  return run_or_undo(run_frames, [&] {
    for (Detections& detections : results) detections.clear();
    impl_->forget_candidates();
  });
}

Status Pipeline::prepare(const Frame& frame) { return impl_->prepare(frame, nullptr, nullptr); }
Status Pipeline::prepare(const Frame& frame, FrameMemory& memory) {
  return impl_->prepare(frame, nullptr, &memory);
}
Status Pipeline::prepare_clouds(const RigFrame& frame, FrameMemory* memory) {
  return impl_->prepare(frame_of_rig(frame), &frame.scans, memory);
}
const PreparedFrame& Pipeline::prepared() const { return impl_->input.prepared(); }
void Pipeline::reset() { impl_->reset(); }

const Candidates& Pipeline::candidates() const { return impl_->candidates(); }

Result<Candidates> Pipeline::removed_candidates(const Detections& detections) const {
  return catch_out_of_memory(
      [&]() -> Result<Candidates> { return impl_->removed_candidates(detections); });
}

const PipelineConfig& Pipeline::config() const { return impl_->config; }
const HeadSpec& Pipeline::head_spec() const { return impl_->head_spec(); }
const Context& Pipeline::context() const { return impl_->context; }

}  // namespace sightline
