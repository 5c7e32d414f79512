// Pipelines in a process that really has no memory left.
#pragma once

#include <cstdint>
#include <vector>

#include "test/soak/workloads.hpp"

namespace sightline::soak {

struct ProcessMemory {
  std::int64_t mapped_bytes = 0;
  std::int64_t resident_bytes = 0;
};
ProcessMemory process_memory();

struct StarvationTally {
  std::int64_t limits = 0;
  std::int64_t out_of_memory = 0;
  std::int64_t contexts_refused = 0;
  /// Calls that gave neither their result alone nor, unless they were warm, kOutOfMemory.
  std::int64_t wrong = 0;
};

/// Under RLIMIT_AS, with a full heap and ever more room to spare, starts threads, makes pipelines,
/// lets them grow and runs warm ones, until all of it succeeds. Call it from a std::thread, whose
/// stack need not grow, while no other is at work.
StarvationTally starve(const std::vector<Workload>& workloads, const Context& context);

}  // namespace sightline::soak
