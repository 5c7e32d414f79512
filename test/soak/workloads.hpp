// The pipelines that the soak runs, each with a deck of frames and what they give alone.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "sightline/pipeline.hpp"
#include "test/soak/stand_in_network.hpp"

namespace sightline::soak {

enum class Flavour { kPlain, kEmpty, kNanRidden, kOversized, kMalformed };
inline constexpr int kFlavours = 5;
/// A deck of this many frames has every flavour. Its first is plain, and its second oversized.
inline constexpr int kLeastDeck = 10;

struct Outcome {
  Status status;
  Detections detections;
};

struct Sample {
  Flavour flavour = Flavour::kPlain;
  /// Holds the frame's data. Any number of threads may call it.
  std::function<Status(Pipeline&, Detections&)> run;
  /// From a new pipeline on one thread, with a growing and with a fixed capacity.
  Outcome if_growing;
  Outcome if_fixed;

  const Outcome& alone(Growth growth) const {
    return growth == Growth::kFixed ? if_fixed : if_growing;
  }
};

struct Workload {
  std::string name;
  /// Its capacity holds every frame but the oversized ones.
  PipelineConfig config;
  std::vector<Sample> deck;
  /// Other thresholds, and what the deck's first frame gives in a pipeline that is made with them.
  LiveSettings changed = {};
  Outcome first_if_changed = {};
};

/// Clouds for a geometric head, clouds for a network, a centre head's tensors, boxes, boxes to fuse
/// or to track, and the scans of a moving rig. Throws std::runtime_error if a frame alone does not
/// succeed or fail as its flavour should.
std::vector<Workload> make_workloads(int deck_size, std::uint64_t seed);

/// With the stand-in network, if the config needs one.
Result<Pipeline> make_pipeline(const PipelineConfig& config, const Context& context,
                               Fault fault = Fault::kNone);

/// With room for any frame's result. Where frames bring columns of their own, as for fusion, it
/// first runs an empty one, which makes room for them.
Detections warm_detections(Pipeline& pipeline);

/// Bit for bit, but for the times. It allocates nothing.
bool matches(const Status& status, const Detections& detections, const Outcome& expected);

/// The value, or a std::runtime_error.
template <class T>
T required(Result<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().message());
  return *std::move(result);
}

/// Returns once its threads are running, since a sanitizer allocates as they start.
Context context_with(int threads);

}  // namespace sightline::soak
