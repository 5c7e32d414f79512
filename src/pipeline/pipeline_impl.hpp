// What a Pipeline holds. Its functions may throw std::bad_alloc, and what a Network throws.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "config/rules.hpp"
#include "core/capacity.hpp"
#include "core/stopwatch.hpp"
#include "pipeline/device_steps.hpp"
#include "pipeline/input_chain.hpp"
#include "pipeline/network_link.hpp"
#include "sightline/pipeline.hpp"

namespace sightline {

class Pipeline::Impl {
 public:
  /// Where a frame joins the path: as a cloud, as what `head` holds, or from the head's queue.
  struct Entry {
    FrameContext context;
    const Frame* cloud = nullptr;
    HeadFrame head = {};
    bool is_queued = false;
    /// If set, they take the place of the cloud's own points.
    const std::vector<Scan>* scans = nullptr;
  };

  Impl(PipelineConfig settings, Context where);

  Status make_stages();
  /// A failure leaves the old limits in force.
  Status reserve(const CapacityConfig& capacity);
  Detections make_detections() const;
  Status set(const LiveSettings& settings);

  /// A frame that fails leaves nothing behind. It throws only what a user's code does.
  Status run(const Entry& entry, Detections& detections);
  Status enqueue(const HeadTensors& tensors, std::optional<std::int64_t> index);
  Status collect(const FrameContext& frame, Detections& detections);
  Status prepare(const Frame& frame, const std::vector<Scan>* scans, FrameMemory* memory);
  Result<std::int64_t> batch_size(const HeadTensors& tensors) const;
  void reset();

  const HeadSpec& head_spec() const { return live_.own.head->spec(); }
  const Candidates& candidates() const { return last_->candidates; }
  Candidates removed_candidates(const Detections& detections) const;
  void forget_candidates() { last_->candidates.clear(); }

  PipelineConfig config;
  const Context context;
  InputChain input;
  NetworkLink network;

 private:
  /// A head with its table, whose columns then stay the same from frame to frame.
  struct Source {
    std::unique_ptr<Head> head;
    Candidates candidates;
  };

  /// What set() replaces.
  struct LiveStages {
    Source own;
    /// For the caller's boxes, which skip the config's head.
    Source ready_made;
    /// The config's head, if it is of this kind.
    QueuedHead* queued_head = nullptr;
    Steps steps;
    /// The extras that they fill, without values.
    std::vector<Extra> added_columns;
    DeviceSteps device_steps;
    Capacity capacity{"pipeline", "candidates", kMaxBoxes};
  };

  Status install_live_stages(Detector detector);
  Status replace_live_stages(const LiveStages& earlier);
  void make_room_for_extras(const Candidates& earlier_boxes);
  Status check_none_enqueued() const;
  Status check_takes(const Entry& entry) const;
  Status run_stages(const Entry& entry, Detections& detections);
  /// No `frame` stands for the one in the head's queue.
  Status propose(Source& source, const HeadFrame* frame, Stopwatch& stopwatch, FrameReport& report);
  Status settle(const Status& later, FrameReport& report);
  Status reserve_stages(const CapacityConfig& capacity);
  Status reserve_heads(const CapacityConfig& capacity);
  Status reserve_steps(std::int64_t candidates);
  std::int64_t most_candidates(const CapacityConfig& capacity) const;

  LiveStages live_;
  Source* last_ = &live_.own;
  bool has_enqueued_ = false;
  bool has_captured_ = false;
  /// What any other head is to run on when the frame is collected.
  HeadTensors enqueued_tensors_;
  std::optional<std::int64_t> enqueued_index_;
  StepTable table_;
  /// What the last reserve() that succeeded was given.
  std::optional<CapacityConfig> reserved_;
};

}  // namespace sightline
