// A pillar network of a few lines, which the soak can also make faulty on purpose.
#pragma once

#include <memory>

#include "sightline/config.hpp"
#include "sightline/network.hpp"

namespace sightline::soak {

enum class Fault {
  kNone,
  kAllocation,  ///< Each frame takes memory and gives it back.
  kLeak,        ///< Each frame keeps some.
  kStale,       ///< Each frame's output depends on the frame before.
};

/// For a config with pillar features and an anchor head of stride 1, with channels first. It hashes
/// each pillar's features into the head's channels, and scatters them on the context's threads.
Result<std::shared_ptr<Network>> make_stand_in_network(const PipelineConfig& config,
                                                       const Context& context, Fault fault);

}  // namespace sightline::soak
