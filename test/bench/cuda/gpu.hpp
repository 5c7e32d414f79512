// What the GPU benchmarks share. Times are the host's, from the call until its result can be used.
#pragma once

#include <benchmark/benchmark.h>

#include <deque>

#include "backends/transfers.hpp"
#include "test/bench/turns.hpp"

namespace sightline::test {

/// Makes the context, and the copies on its device, for one benchmark. The first failure is kept.
class Gpu {
 public:
  static Result<Context> open() {
    ContextOptions options;
    options.backend = "cuda";
    return Context::create(options);
  }

  explicit Gpu(benchmark::State& state) : state_(state) {
    const Result<Context> opened = open();
    if (check(opened.status())) context_ = *opened;
  }

  const Context& context() const { return context_; }

  /// Whether all is well so far.
  bool check(const Status& status = {}) {
    if (ok_ && !status.ok()) state_.SkipWithError(status.message().c_str());
    return ok_ = ok_ && status.ok();
  }

  ConstTensorView copy(const ConstTensorView& host) {
    Result<DeviceCopy> made = DeviceCopy::of(host, context_);
    if (!check(made.status())) return {};
    return copies_.emplace_back(*std::move(made)).view;
  }

  /// Times the second of two calls, which finds the GPU awake and its own memory made.
  template <class Call>
  double time(Turns& turns, const Call& call) {
    check(call());
    return turns.time([&] { check(call()); });
  }

 private:
  benchmark::State& state_;
  Context context_;
  std::deque<DeviceCopy> copies_;
  bool ok_ = true;
};

/// A fixed count, since a turn's other contenders can take far longer than the one that is
/// reported.
inline void in_microseconds(benchmark::internal::Benchmark* bench) {
  bench->UseManualTime()->Unit(benchmark::kMicrosecond)->Iterations(200);
}

}  // namespace sightline::test
