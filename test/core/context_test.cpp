#include "sightline/context.hpp"

#include <array>
#include <atomic>
#include <set>
#include <vector>

#include "core/thread_pool.hpp"
#include "sightline/device_buffer.hpp"
#include "test/support/allocations.hpp"
#include "test/support/contexts.hpp"
#include "test/support/instruction_sets.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

TEST(Context, DefaultsToOneCpuThread) {
  const Context context;
  EXPECT_EQ(context.backend_name(), "cpu");
  EXPECT_EQ(context.device(), Device{});
  EXPECT_EQ(context.threads(), 1);
  EXPECT_EQ(cpu_context(3).cores(), 3);
}

TEST(Context, NeverFallsBackToTheCpu) {
  ContextOptions options;
  options.backend = absent_backend();
  EXPECT_TRUE(failed(Context::create(options), StatusCode::kUnsupported, "' is not in this build"));
  // Whether it is the build, the driver or the device that is missing.
  options.backend = "cuda";
  options.device_index = 1000;
  EXPECT_EQ(Context::create(options).status().code(), StatusCode::kUnsupported);
  options.device_index = 0;
  options.backend = "gpu";
  EXPECT_TRUE(failed(Context::create(options), StatusCode::kInvalidArgument, "backend is 'gpu'"));
}

TEST(Context, RefusesThreadCountsOutOfRange) {
  ContextOptions options;
  for (const int threads : {0, -1, kMaxThreads + 1}) {
    options.threads = threads;
    EXPECT_TRUE(
        failed(Context::create(options), StatusCode::kInvalidArgument, "expected 1 to 256"));
  }
}

TEST(InstructionSets, EachCanBeForcedDownToScalar) {
  std::set<std::string_view> seen;
  for_each_instruction_set([&] { seen.insert(cpu_instruction_set()); });
  EXPECT_EQ(seen.size(), instruction_sets().size());
  EXPECT_EQ(seen.count(cpu_instruction_set()), 1);
  EXPECT_EQ(seen.count("SCALAR") + seen.count("EMU128"), 1);
}

TEST(ThreadPool, RunsEachTaskOnceWithoutAllocating) {
  ThreadPool pool(4);
  std::vector<std::atomic<int>> calls(1000);
  const AllocationCounter allocations;
  for (int round = 0; round < 50; ++round) pool.run(1000, [&](int index) { ++calls[index]; });
  EXPECT_EQ(allocations.calls(), 0);
  for (const auto& count : calls) ASSERT_EQ(count, 50);
}

TEST(DeviceBuffer, CopiesBothWaysAndChecksItsBounds) {
  DeviceBuffer buffer(separate_memory_context());
  const std::array<int, 3> sent{1, 2, 3};
  std::array<int, 3> received{};
  EXPECT_TRUE(failed(buffer.copy_from_host(sent.data(), sizeof(sent)), StatusCode::kInvalidArgument,
                     "capacity of 0"));
  ASSERT_OK(buffer.reserve(sizeof(sent)));
  ASSERT_OK(buffer.copy_from_host(sent.data(), sizeof(sent)));
  EXPECT_TRUE(failed(buffer.reserve(SIZE_MAX), StatusCode::kOutOfMemory, "cannot allocate"));
  ASSERT_OK(buffer.copy_to_host(received.data(), sizeof(received)));
  EXPECT_EQ(received, sent);
}

}  // namespace
}  // namespace sightline::test
