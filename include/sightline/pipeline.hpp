// A whole detector in one object:
//
//     points -> BEV stage -> head -> candidates -> score threshold -> NMS steps -> detections
//
// A frame may enter as points or as candidates. Units and axes are those of boxes.hpp.
#pragma once

#include <memory>

#include "sightline/boxes.hpp"
#include "sightline/config.hpp"
#include "sightline/context.hpp"
#include "sightline/detections.hpp"
#include "sightline/points.hpp"
#include "sightline/status.hpp"

namespace sightline {

/// Holds a checked config and working memory. One thread at a time may use an object; separate
/// objects run on separate threads freely. A frame's result does not depend on earlier frames.
class Pipeline {
 public:
  /// Runs where `config.runtime` says, and reserves `config.capacity`.
  static Result<Pipeline> create(const PipelineConfig& config);
  /// Runs on `context` instead, which brings the back end, stream, threads and logger.
  static Result<Pipeline> create(const PipelineConfig& config, const Context& context);
  Pipeline(Pipeline&& other) noexcept;
  Pipeline& operator=(Pipeline&& other) noexcept;
  ~Pipeline();

  /// After this, a frame within `capacity` allocates nothing, given a Detections with room for
  /// its result. A larger frame makes the object grow, or fails if the capacity is fixed.
  Status reserve(const CapacityConfig& capacity);

  /// An empty Detections with room for the result of any frame within the present capacity.
  Result<Detections> make_detections() const;

  /// Detects boxes in a cloud in host memory, and returns once `detections` is complete. A failure
  /// leaves `detections` empty and the object usable. It is an error if the head takes no cloud.
  Status run(const Frame& frame, Detections& detections);

  /// The same for ready-made boxes in host memory. They skip the head, whatever its type, and go
  /// through its score threshold and the NMS steps.
  ///
  /// Boxes without labels all have label 0. If the config has classes, a label that is not an
  /// index into them fails the frame.
  Status run(const CandidatesView& candidates, Detections& detections);

  /// All candidates of the last run, as float32 with labels, before the score threshold:
  /// what Detections::candidate_indices points into. Empty after a failure.
  const Candidates& candidates() const;

  /// The config that the object was made from.
  const PipelineConfig& config() const;
  const Context& context() const;

 private:
  class Impl;
  explicit Pipeline(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace sightline
