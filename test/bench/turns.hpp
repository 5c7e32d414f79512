// Timing for contenders that take turns within one benchmark, so that noise hits them alike.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <vector>

namespace sightline::test {

class Turns {
 public:
  /// Runs `call` once and returns the seconds that it took.
  template <class Call>
  double time(Call&& call) {
    const auto start = std::chrono::steady_clock::now();
    call();
    benchmark::ClobberMemory();
    seconds_.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return seconds_.back();
  }

  /// Of at least one turn.
  double median() {
    std::sort(seconds_.begin(), seconds_.end());
    return seconds_[seconds_.size() / 2];
  }

 private:
  std::vector<double> seconds_;
};

}  // namespace sightline::test
