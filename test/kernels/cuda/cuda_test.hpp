// The suite in this folder holds the CUDA back end equal to the CPU's. It is built twice: for a
// GPU, where it is skipped if there is none, and over the stand-in in host/.
#pragma once

#include <deque>

#include "backends/transfers.hpp"
#include "sightline/context.hpp"
#include "test/support/status_matchers.hpp"
#include "test/support/test_data.hpp"

namespace sightline::test {

inline Result<Context> cuda_context() {
  ContextOptions options;
  options.backend = "cuda";
  return Context::create(options);
}

/// Derive a suite's fixture from this.
class CudaTest : public testing::Test {
 protected:
  void SetUp() override { cuda = value_of(cuda_context()); }

  /// A copy with the same strides, which lasts as long as the test.
  TensorView on_device(const ConstTensorView& host) {
    return copies_.emplace_back(value_of(DeviceCopy::of(host, cuda))).view;
  }

  Context cuda;

 private:
  std::deque<DeviceCopy> copies_;
};

}  // namespace sightline::test
