// Forcing each instruction set in turn, for tests and benchmarks.
#pragma once

#include <hwy/targets.h>

#include <cstdint>
#include <vector>

#include "sightline/context.hpp"

namespace sightline::test {

/// While it lives, the CPU kernels dispatch to this Highway target.
class ForcedInstructionSet {
 public:
  explicit ForcedInstructionSet(std::int64_t target) { hwy::SetSupportedTargetsForTest(target); }
  ForcedInstructionSet(const ForcedInstructionSet&) = delete;
  ForcedInstructionSet& operator=(const ForcedInstructionSet&) = delete;
  ~ForcedInstructionSet() { hwy::SetSupportedTargetsForTest(0); }
};

/// The targets that the library has and this machine runs, best first; the last is scalar.
inline std::vector<std::int64_t> instruction_sets() {
  std::vector<std::int64_t> usable;
  for (std::int64_t rest = hwy::SupportedTargets(); rest != 0; rest &= rest - 1) {
    const std::int64_t target = rest & -rest;
    const ForcedInstructionSet forced(target);
    if (cpu_instruction_set() == hwy::TargetName(target)) usable.push_back(target);
  }
  return usable;
}

/// Runs `body` with each of them forced; cpu_instruction_set() tells which.
template <class Body>
void for_each_instruction_set(const Body& body) {
  for (const std::int64_t target : instruction_sets()) {
    const ForcedInstructionSet forced(target);
    body();
  }
}

}  // namespace sightline::test
