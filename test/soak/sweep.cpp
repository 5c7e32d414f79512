#include "test/soak/sweep.hpp"

#include <algorithm>

namespace sightline::soak {
namespace {

std::string first_difference(const std::string& record, const std::string& expected) {
  const auto at = std::mismatch(record.begin(), record.end(), expected.begin(), expected.end());
  const std::size_t offset = at.first - record.begin();
  const std::size_t start = offset == 0 ? 0 : record.rfind('\n', offset - 1) + 1;
  const auto line_of = [&](const std::string& text) {
    return text.substr(start, text.find('\n', start) - start);
  };
  return fmt::format("'{}' instead of '{}'", line_of(record), line_of(expected));
}

struct Expected {
  const std::string& record;
  SweepOptions options;
};

struct Finding {
  bool happened = false;
  int line = 0;
  std::string fault;
};

Finding run_trial(const Scenario& scenario, Mishap mishap, const Expected& expected) {
  Trial trial(mishap);
  std::string fault;
  try {
    scenario(trial);
  } catch (const std::exception& error) {
    fault = fmt::format("it throws '{}'", error.what());
  }
  if (fault.empty() && trial.record() != expected.record) {
    fault = first_difference(trial.record(), expected.record);
  }
  return {trial.happened(), trial.line(), std::move(fault)};
}

/// A library may keep a buffer or a thread's stack for later, so only a loss that repeats counts.
Finding examine(const Scenario& scenario, Mishap mishap, const Expected& expected) {
  for (int repeat = 0;; ++repeat) {
    const std::int64_t before = live_bytes();
    Finding finding = run_trial(scenario, mishap, expected);
    const std::int64_t lost = live_bytes() - before;
    if (lost <= expected.options.foreign_leak || !finding.fault.empty()) return finding;
    if (repeat == 3) return {true, finding.line, fmt::format("{} bytes leak", lost)};
  }
}

/// Stops at the first fault, and returns how many allocations it made fail.
std::int64_t sweep_call(const Scenario& scenario, Mishap mishap, const Expected& expected) {
  for (std::int64_t failures = 0;; ++failures, mishap.allocation += expected.options.step) {
    const Finding finding = examine(scenario, mishap, expected);
    EXPECT_EQ(finding.fault, "") << "if allocation " << mishap.allocation << " of the call in line "
                                 << finding.line << " fails"
                                 << (mishap.shortage == test::Shortage::kOnce ? ""
                                                                              : ", and all after");
    if (!finding.happened || !finding.fault.empty()) return failures;
  }
}

}  // namespace

void sweep(const Scenario& scenario, const SweepOptions& options) {
  Trial untroubled({});
  ASSERT_NO_FATAL_FAILURE(scenario(untroubled));
  std::int64_t failures = 0;
  for (const test::Shortage shortage : {test::Shortage::kOnce, test::Shortage::kLasting}) {
    for (int call = 0; call < untroubled.calls(); ++call) {
      failures += sweep_call(scenario, {call, 0, shortage}, {untroubled.record(), options});
    }
  }
  EXPECT_GT(failures, 0);
  fmt::print("{} failures in {} calls\n", failures, untroubled.calls());
}

}  // namespace sightline::soak
