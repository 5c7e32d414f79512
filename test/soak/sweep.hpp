// Fails each allocation of each call of a scenario in turn.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "sightline/tensor.hpp"
#include "test/soak/heap.hpp"
#include "test/support/allocations.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::soak {

/// Which allocation of which call fails. Both count from 0.
struct Mishap {
  int call = -1;
  std::int64_t allocation = 0;
  test::Shortage shortage = test::Shortage::kOnce;
};

/// One run of a scenario. It writes down what the calls give, for comparison with a run in which
/// nothing fails.
class Trial {
 public:
  explicit Trial(Mishap mishap) : mishap_(mishap) {}

  /// Makes a call that returns a Status or Result, and whose arguments allocate nothing. If memory
  /// runs out in it, it is made again.
  template <class Call>
  auto operator()(int line, const Call& call) -> decltype(call()) {
    if (calls_++ == mishap_.call) {
      line_ = line;
      auto outcome = [&] {
        const test::FailingAllocation failing(mishap_.allocation, mishap_.shortage);
        auto attempt = call();
        happened_ = test::FailingAllocation::happened();
        return attempt;
      }();
      if (test::status_of(outcome).code() != StatusCode::kOutOfMemory) return noted(outcome);
      if (after_failure) after_failure();
    }
    auto outcome = call();
    return noted(outcome);
  }

  void note(std::string_view text) { (record_ += text) += '\n'; }
  template <class T>
  void note(const std::vector<T>& values) {
    note_bytes(values.data(), values.size() * sizeof(T));
  }
  /// For a dense view on the host.
  void note(const ConstTensorView& view) {
    note_bytes(view.data, element_count(view.shape) * size_of(view.type));
  }

  /// Runs between a call that failed and its repeat.
  std::function<void()> after_failure;

  int calls() const { return calls_; }
  /// Of the call that was to fail.
  int line() const { return line_; }
  bool happened() const { return happened_; }
  const std::string& record() const { return record_; }

 private:
  void note_bytes(const void* data, std::size_t bytes) {
    const std::string_view text(static_cast<const char*>(data), bytes);
    note(fmt::format("{} bytes with hash {}", bytes, std::hash<std::string_view>()(text)));
  }
  template <class Outcome>
  Outcome noted(Outcome& outcome) {
    note(test::status_of(outcome).message());
    return std::move(outcome);
  }

  Mishap mishap_;
  int calls_ = 0;
  int line_ = 0;
  bool happened_ = false;
  std::string record_;
};

/// In a scenario whose parameter is `trial`: the value of a call that succeeds, a call that
/// succeeds and has no value, and one that is refused.
#define SWEPT(call) trial(__LINE__, [&] { return call; })
#define SWEPT_VALUE(call) ::sightline::test::value_of(SWEPT(call))
#define SWEPT_OK(call) ASSERT_OK(SWEPT(call))
#define SWEPT_REFUSAL(call) ASSERT_FALSE(SWEPT(call).ok())

using Scenario = std::function<void(Trial&)>;

struct SweepOptions {
  /// The bytes that a dependency is known to lose.
  std::int64_t foreign_leak = 0;
  /// From one failing allocation to the next, for a slow call that repeats itself.
  std::int64_t step = 1;
};

/// Expects that, whichever allocation fails, alone or with all that follow it in its call, nothing
/// is thrown or leaked and the record stays the same.
void sweep(const Scenario& scenario, const SweepOptions& options = {});

}  // namespace sightline::soak
