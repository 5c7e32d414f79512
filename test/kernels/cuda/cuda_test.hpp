// The suite in this folder holds the CUDA back end equal to the CPU's. It is built twice: for a
// GPU, where it is skipped if there is none, and over the stand-in in host/.
#pragma once

#include <cstdlib>
#include <deque>
#include <filesystem>

#include "backends/transfers.hpp"
#include "sightline/context.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {

/// Where configs/ and test/configs/ are: the checkout, or the folder of `make gpu-check`.
inline std::filesystem::path source_folder() {
  const char* folder = std::getenv("SIGHTLINE_SOURCE_DIR");
  return folder == nullptr ? SIGHTLINE_SOURCE_DIR : folder;
}

/// Derive a suite's fixture from this.
class CudaTest : public testing::Test {
 protected:
  void SetUp() override {
    ContextOptions options;
    options.backend = "cuda";
    const Result<Context> made = Context::create(options);
    if (made.status().code() == StatusCode::kUnsupported) GTEST_SKIP() << made.status().message();
    cuda = value_of(made);
  }

  /// A copy with the same strides, which lasts as long as the test.
  TensorView on_device(const ConstTensorView& host) {
    return copies_.emplace_back(value_of(DeviceCopy::of(host, cuda))).view;
  }

  Context cuda;

 private:
  std::deque<DeviceCopy> copies_;
};

}  // namespace sightline::test
