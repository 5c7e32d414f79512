// A whole detector in one object:
//
//     cloud -> preprocessing -> voxels -> network -> head -> filter, NMS, further steps
//
// A frame may enter as points, as head tensors or as candidates. Units and axes are those of
// boxes.hpp. Boxes found in a cloud are in the model's frame: the sensor's, moved by
// `preprocess.model_from_sensor`. A cloud first loses its points at (0, 0, 0), and those in which
// the model would read a value that is not finite. The frame's stamp and pose come out as
// Detections::frame. `output.frame` moves the result into the sensor's frame or the world's.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sightline/boxes.hpp"
#include "sightline/config.hpp"
#include "sightline/context.hpp"
#include "sightline/detections.hpp"
#include "sightline/export.hpp"
#include "sightline/head.hpp"
#include "sightline/head_tensors.hpp"
#include "sightline/network.hpp"
#include "sightline/points.hpp"
#include "sightline/sensors.hpp"
#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace sightline {

/// Holds a checked config and working memory. One thread at a time may use an object; separate
/// objects run on separate threads freely. A frame's result depends on earlier frames only through
/// `preprocess.past_sweeps`, by the rules in preprocess.hpp, through `tracker`, and through the
/// last pose, if points have times and the frame no twist.
class Pipeline {
 public:
  /// Runs where `config.runtime` says, and reserves `config.capacity`.
  SIGHTLINE_API static Result<Pipeline> create(const PipelineConfig& config);
  /// Runs on `context` instead, which brings the back end, stream, threads and logger.
  SIGHTLINE_API static Result<Pipeline> create(const PipelineConfig& config,
                                               const Context& context);
  SIGHTLINE_API Pipeline(Pipeline&& other) noexcept;
  SIGHTLINE_API Pipeline& operator=(Pipeline&& other) noexcept;
  SIGHTLINE_API ~Pipeline();

  /// After this, a frame within `capacity` allocates nothing, given a Detections with room for
  /// its result. A larger frame makes the object grow, or fails if the capacity is fixed.
  SIGHTLINE_API Status reserve(const CapacityConfig& capacity);

  /// An empty Detections with room for the result of any frame within the present capacity.
  SIGHTLINE_API Result<Detections> make_detections() const;

  /// The network that run() sends a cloud through, if the head reads tensors. Null removes it.
  SIGHTLINE_API void set_network(std::shared_ptr<Network> network);

  /// Changes thresholds and steps from the next frame on. Start from a copy of settings(), or from
  /// change_config(). They are checked as at creation, and the head must read the same input as
  /// before. It fails while a frame is enqueued, or once one was captured. A failure changes
  /// nothing.
  ///
  /// The sweeps, the tracks, the network and the objects of PipelineConfig::steps stay, and
  /// candidates() is emptied. The call allocates, so that the next frame need not. If the result
  /// may now be larger or have more columns, take a new one from make_detections().
  SIGHTLINE_API Status set(const LiveSettings& settings);
  /// The other sections of a config take a new Pipeline.
  Status set(const PipelineConfig& config) = delete;
  const LiveSettings& settings() const { return config(); }

  /// Detects boxes in a cloud on the host or a CUDA context's device, and returns once `detections`
  /// is complete. A failure leaves `detections` empty, the sweeps as they were and the object
  /// usable. It is an error if the head takes no cloud, or needs a network and has none.
  SIGHTLINE_API Status run(const Frame& frame, Detections& detections);
  /// The same for the scans of the config's `sensors`, which is the only way in if it has several.
  /// A sensor that is missing or late is counted, and the frame fails only if no scan is left.
  SIGHTLINE_API Status run_clouds(const RigFrame& frame, Detections& detections);

  /// The same for one frame's tensors of a network's head, on the host or the context's
  /// device. HeadDecoder::run has the rules.
  SIGHTLINE_API Status run(const HeadTensors& tensors, Detections& detections);
  SIGHTLINE_API Status run(const HeadTensors& tensors, const FrameContext& frame,
                           Detections& detections);
  /// The same for frame `index` of a batch.
  SIGHTLINE_API Status run(const HeadTensors& tensors, std::int64_t index,
                           const FrameContext& frame, Detections& detections);

  /// run() on tensors in two calls, so that other work can go between them. enqueue() checks the
  /// tensors, and neither waits nor allocates. It starts the work if they are on a CUDA device, and
  /// otherwise leaves that to collect(). Their memory must stay as it is until collect() returns.
  ///
  /// One frame can be enqueued at a time. Until it is collected, enqueue(), run() and reserve()
  /// fail and leave it alone. A failed enqueue() leaves no frame, and a frame may be left
  /// uncollected when the object is destroyed, which waits for it.
  ///
  /// If the stream is being captured, the work goes into the CUDA graph instead. Follow each launch
  /// of that graph with collect(). The graph is good for as long as this object lives.
  SIGHTLINE_API Status enqueue(const HeadTensors& tensors);
  /// The same for frame `index` of a batch.
  SIGHTLINE_API Status enqueue(const HeadTensors& tensors, std::int64_t index);
  /// Waits for that frame alone, and gives what run() would. It fails if there is none. Either way
  /// the frame is over.
  SIGHTLINE_API Status collect(Detections& detections);
  SIGHTLINE_API Status collect(const FrameContext& frame, Detections& detections);

  /// How many frames the tensors hold: 1 if they have no batch axis. Checks them as run() does.
  SIGHTLINE_API Result<std::int64_t> batch_size(const HeadTensors& tensors) const;
  /// Makes `results` as long as the tensors' batch, and fills one for each frame. `frames` is empty
  /// or as long as the batch. A failure leaves the results all empty.
  SIGHTLINE_API Status run_batch(const HeadTensors& tensors, std::vector<Detections>& results);
  SIGHTLINE_API Status run_batch(const HeadTensors& tensors,
                                 const std::vector<FrameContext>& frames,
                                 std::vector<Detections>& results);

  /// The same for ready-made boxes, on the host or the context's device. They skip the head,
  /// whatever its type, and go through its CandidateFilter and the steps. Their extras stay with
  /// them; the first frame that brings such columns makes room for them, and text may allocate.
  ///
  /// Boxes without labels all have label 0. If the config has classes, a label that is not an
  /// index into them fails the frame.
  SIGHTLINE_API Status run(const CandidatesView& candidates, Detections& detections);

  /// Takes such a cloud as far as the input of the caller's own network, which prepared() then
  /// holds. The network's output goes to run(). A failure leaves the sweeps as they were.
  ///
  /// With a CUDA context, the tensors lie on the device and are complete in the order of its
  /// stream. A cloud on the device must stay as it is until the stream has done that work.
  SIGHTLINE_API Status prepare(const Frame& frame);
  /// The same with the large arrays in `memory`, which prepared() then views.
  SIGHTLINE_API Status prepare(const Frame& frame, FrameMemory& memory);
  /// The same for the scans that run_clouds() takes.
  SIGHTLINE_API Status prepare_clouds(const RigFrame& frame, FrameMemory* memory = nullptr);

  /// The last cloud that prepare() or run() took. Empty if a stage failed on it.
  SIGHTLINE_API const PreparedFrame& prepared() const;

  /// Forgets all past sweeps and poses, and what any step remembers, for a new sequence.
  SIGHTLINE_API void reset();

  /// The candidates of the last run, as float32 with labels: what Detections::candidate_indices
  /// points into. Empty after a failure. For the caller's boxes and the geometric head these are
  /// all of them, before the filter. For a head that reads tensors they are those that enter NMS.
  /// They stay in the model's frame, whatever `output.frame` says.
  SIGHTLINE_API const Candidates& candidates() const;
  /// Those of them that passed the filter and are not among `detections`, the last run's result.
  SIGHTLINE_API Result<Candidates> removed_candidates(const Detections& detections) const;

  /// The config that the object was made from, with what set() has changed.
  SIGHTLINE_API const PipelineConfig& config() const;
  SIGHTLINE_API const HeadSpec& head_spec() const;
  SIGHTLINE_API const Context& context() const;

 private:
  class Impl;
  explicit Pipeline(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace sightline
