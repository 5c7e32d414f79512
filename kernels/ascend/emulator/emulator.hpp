// Runs the Ascend C kernels and the ACL host code on the CPU, and fails where hardware might not.
// It checks rules and counts work; it says nothing about speed.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace sightline::ascend::emulator {

struct Chip {
  const char* name;
  int vector_cores;
};

/// The emulated machine, by device index.
inline constexpr Chip kChips[] = {{"Ascend910B2", 48},    {"Ascend910B4", 40}, {"Ascend910B2", 1},
                                  {"Ascend910_9391", 48}, {"Ascend950PR", 56}, {"Ascend910A", 32},
                                  {"Ascend310P3", 8},     {"Ascend610Lite", 4}};

/// A kernel has broken a rule. The text starts with the rule's name.
struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Runs `kernel` once for each core. Returns an aclError, and aclGetRecentErrMsg() then names the
/// kernel, the core and the rule.
int launch(std::string_view name, std::uint32_t cores, const std::function<void()>& kernel);

struct Counts {
  std::int64_t vector_instructions = 0;
  /// Each 256 bytes of an instruction's widest operand are one repeat.
  std::int64_t vector_repeats = 0;
  /// Between global memory and the core.
  std::int64_t bytes_in = 0;
  std::int64_t bytes_out = 0;
};

/// What each core did in this thread's latest launch.
const std::vector<Counts>& last_launch_counts();

enum class Call { kAllocation, kCopy, kLaunch, kOther };

/// Makes one of this thread's runtime calls of a kind fail: the one after `successes` others.
void inject_failure(Call kind, int successes);
/// Withdraws it, and tells whether it happened.
bool withdraw_failure();

/// Allocations, streams and contexts that have not been released.
std::int64_t live_resources();

}  // namespace sightline::ascend::emulator
