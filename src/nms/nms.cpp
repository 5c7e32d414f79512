#include "sightline/nms.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "backends/context_access.hpp"
#include "core/capacity.hpp"
#include "core/errors.hpp"
#include "nms/box_fetcher.hpp"
#include "nms/checked_rule.hpp"
#include "nms/frame_suppressor.hpp"
#include "nms/input_checks.hpp"

namespace sightline {
namespace {

constexpr std::string_view kOperation = "nms";

}  // namespace

class Nms::Impl {
 public:
  explicit Impl(const Context& context)
      : context_(context), fetchers_(context.threads()), suppressors_(context.threads()) {}

  Status set_options(const NmsOptions& options) {
    SIGHTLINE_TRY(validate(options));
    NmsPlan plan = make_plan(options, context_);
    SIGHTLINE_TRY(suppressors_[0].reserve(plan, context_, capacity_.count()));
    rule_.assign(options);
    plan.rule = rule_.get();
    plan_ = plan;
    return {};
  }

  Status reserve(std::int64_t boxes, Growth growth) {
    return capacity_.reserve(boxes, growth, [this](std::int64_t count) { return allocate(count); });
  }

  Status run(const CandidatesView& given, NmsResult& result) {
    return fill(result, [&] {
      SIGHTLINE_TRY(fetch_and_check(0, given));
      const CandidatesView& candidates = fetchers_[0].on_host();
      SIGHTLINE_TRY(admit(candidates.boxes.count));
      result.kept.reserve(std::min<std::int64_t>({capacity_.count(), plan_.top_k, plan_.max_keep}));
      if (plan_.record_suppressors) result.suppressed_by.reserve(capacity_.count());
      return suppressors_[0].run(plan_, candidates, result);
    });
  }

  Status run_batch(const std::vector<CandidatesView>& frames, std::vector<NmsResult>& results) {
    results.resize(frames.size());
    std::atomic<std::size_t> next_frame{0};
    std::mutex shared_state;
    std::size_t first_failed = frames.size();
    Status first_failure;
    // The mask route already spreads each frame's rows over the threads.
    const std::size_t workers = plan_.by_mask ? 1 : std::min(suppressors_.size(), frames.size());

    threads_of(context_).run(static_cast<int>(workers), [&](int worker) {
      for (std::size_t frame = next_frame++; frame < frames.size(); frame = next_frame++) {
        Status status = fill(results[frame], [&] {
          SIGHTLINE_TRY(fetch_and_check(worker, frames[frame]));
          const CandidatesView& candidates = fetchers_[worker].on_host();
          SIGHTLINE_TRY(admit_for_worker(worker, candidates.boxes.count));
          return suppressors_[worker].run(plan_, candidates, results[frame]);
        });
        if (status.ok()) continue;
        const std::lock_guard lock(shared_state);
        if (frame > first_failed) continue;
        first_failed = frame;
        first_failure = std::move(status);
      }
    });
    if (first_failure.ok()) return {};
    return prefixed(fmt::format("frame {}", first_failed), first_failure);
  }

 private:
  /// Leaves `result` empty unless `compute` succeeds.
  template <class Compute>
  static Status fill(NmsResult& result, const Compute& compute) {
    clear(result);
    Status status = catch_out_of_memory(compute);
    if (!status.ok()) clear(result);
    return status;
  }

  Status fetch_and_check(int worker, const CandidatesView& given) {
    SIGHTLINE_TRY(fetchers_[worker].fetch(context_, given));
    const CandidatesView& candidates = fetchers_[worker].on_host();
    SIGHTLINE_TRY(check_candidates(kOperation, candidates));
    return rule_.check_labels(kOperation, candidates.has_labels() || candidates.boxes.count == 0);
  }

  Status allocate(std::int64_t boxes) { return suppressors_[0].reserve(plan_, context_, boxes); }

  Status admit(std::int64_t boxes) {
    return capacity_.admit(boxes, [this](std::int64_t count) { return allocate(count); });
  }

  /// Workers share the object's limit, but each grows only its own memory.
  Status admit_for_worker(int worker, std::int64_t boxes) {
    Capacity limit = capacity_;
    SIGHTLINE_TRY(limit.admit(boxes, [](std::int64_t /*count*/) { return Status(); }));
    return suppressors_[worker].reserve(plan_, context_, limit.count());
  }

  Context context_;
  CheckedRule rule_;
  NmsPlan plan_;
  Capacity capacity_{kOperation, "boxes", kMaxBoxes};
  /// One of both for each thread; only batches use more than the first.
  std::vector<BoxFetcher> fetchers_;
  std::vector<FrameSuppressor> suppressors_;
};

Result<Nms> Nms::create(const NmsOptions& options, const Context& context) {
  return catch_out_of_memory([&]() -> Result<Nms> {
    auto impl = std::make_unique<Impl>(context);
    SIGHTLINE_TRY(impl->set_options(options));
    return Nms(std::move(impl));
  });
}

Nms::Nms(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Nms::Nms(Nms&&) noexcept = default;
Nms& Nms::operator=(Nms&&) noexcept = default;
Nms::~Nms() = default;

Status Nms::set_options(const NmsOptions& options) {
  return catch_out_of_memory([&] { return impl_->set_options(options); });
}

Status Nms::reserve(std::int64_t boxes, Growth growth) { return impl_->reserve(boxes, growth); }

Status Nms::run(const CandidatesView& candidates, NmsResult& result) {
  return impl_->run(candidates, result);
}

Status Nms::run_batch(const std::vector<CandidatesView>& frames, std::vector<NmsResult>& results) {
  return catch_out_of_memory([&] { return impl_->run_batch(frames, results); });
}

Result<NmsResult> nms(const CandidatesView& candidates, const NmsOptions& options,
                      const Context& context) {
  Result<Nms> suppressor = Nms::create(options, context);
  SIGHTLINE_TRY(suppressor.status());
  NmsResult result;
  SIGHTLINE_TRY(suppressor->run(candidates, result));
  return result;
}

}  // namespace sightline
