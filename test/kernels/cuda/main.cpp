// Without a GPU no test runs, and the exit code tells CTest that they were skipped.
#include <iostream>

#include "test/kernels/cuda/cuda_test.hpp"
#include "test/support/contexts.hpp"

std::vector<sightline::Context> sightline::test::device_contexts() {
  return {value_of(cuda_context())};
}

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  if (!testing::GTEST_FLAG(list_tests)) {
    const sightline::Status status = sightline::test::cuda_context().status();
    if (status.code() == sightline::StatusCode::kUnsupported) {
      std::cout << "[  SKIPPED ] " << status.message() << '\n';
      return SIGHTLINE_SKIPPED;
    }
  }
  return RUN_ALL_TESTS();
}
