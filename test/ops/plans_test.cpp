// What plans refuse, what they ask of a back end, and that they do not allocate.
#include <cmath>
#include <memory>
#include <set>
#include <vector>

#include "backends/context_access.hpp"
#include "kernels/common/mask_writer.hpp"
#include "kernels/common/operator_kernels.hpp"
#include "sightline/ops.hpp"
#include "test/ops/test_tensor.hpp"
#include "test/support/allocations.hpp"
#include "test/support/contexts.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

using testing::ElementsAre;

TensorView layout(const Dims& shape, DataType type = DataType::kFloat32) {
  return {nullptr, type, shape, contiguous_strides(shape)};
}

TensorView strided(const Dims& shape, const Dims& strides) {
  return {nullptr, DataType::kFloat32, shape, strides};
}

template <class Outcome>
testing::AssertionResult invalid(const Outcome& outcome, const std::string& part) {
  return failed(outcome, StatusCode::kInvalidArgument, part);
}

TEST(OperatorPlans, RefuseMalformedViews) {
  const auto refused = [](const TensorView& view, const std::string& part) {
    return invalid(ops::plan_max(view, layout({})), part);
  };
  EXPECT_TRUE(refused(layout({2, -1}), "max: input shape is [2, -1], expected no negative size"));
  EXPECT_TRUE(refused(layout({1, 1, 1, 1, 1, 1, 1, 1, 1}), "at most 8 dimensions"));
  EXPECT_TRUE(refused(strided({2, 3}, {1}), "input strides are [1]"));
  EXPECT_TRUE(refused(layout({INT64_MAX, INT64_MAX}), "2^56 bytes"));
  EXPECT_TRUE(refused(strided({2}, {INT64_MIN}), "2^56 bytes"));
  EXPECT_TRUE(refused(layout({2}, static_cast<DataType>(99)), "input type is 99"));
  EXPECT_TRUE(invalid(ops::plan_floor(layout({2}), layout({2}), separate_memory_context()),
                      "is on cpu, expected the context's device, ascend:0"));
  EXPECT_OK(ops::plan_floor(strided({1, 2}, {INT64_MIN, 1}), strided({1, 2}, {INT64_MIN, 1})));
}

TEST(OperatorPlans, FloorAndMaxRefuseWrongOutputs) {
  const TensorView flags = layout({2}, DataType::kBool);
  EXPECT_TRUE(failed(ops::plan_floor(flags, flags), StatusCode::kUnsupported, "floor: input type"));
  EXPECT_TRUE(invalid(ops::plan_floor(layout({2}), flags), "type is bool, expected float32"));
  EXPECT_TRUE(invalid(ops::plan_floor(layout({2}), layout({1, 2})), "is [1, 2], expected [2]"));
  EXPECT_TRUE(invalid(ops::plan_floor(layout({2}), strided({2}, {0})), "an address of its own"));
  EXPECT_TRUE(invalid(ops::plan_max(layout({2}), layout({2})), "expected one element"));
  EXPECT_TRUE(invalid(ops::plan_max(layout({2}), layout({0})), "expected one element"));
}

TEST(OperatorPlans, SelectRefusesWrongTypesAndShapes) {
  const TensorView flags = layout({3}, DataType::kBool);
  const TensorView row = layout({3});
  EXPECT_TRUE(invalid(ops::plan_select(row, row, row, row), "select: condition type is float32"));
  EXPECT_TRUE(invalid(ops::plan_select(flags, row, flags, row), "b type is bool"));
  EXPECT_TRUE(invalid(ops::plan_select(flags, row, row, flags), "output type is bool"));
  EXPECT_TRUE(invalid(ops::plan_select(flags, row, layout({2}), row), "[3], [3] and [2]"));
  EXPECT_TRUE(invalid(ops::plan_select(flags, row, layout({0}), row), "[3], [3] and [0]"));
  EXPECT_TRUE(invalid(ops::plan_select(flags, row, row, layout({2, 3})), "expected [3]"));
}

TEST(OperatorPlans, UpsampleRefusesWrongTypesShapesAndScales) {
  const auto plan = [](const Dims& from, const Dims& to) {
    return ops::plan_upsample_nearest3d(layout(from), layout(to));
  };
  const Dims cube = {1, 1, 2, 2, 2};
  EXPECT_TRUE(invalid(plan({2, 2}, cube), "upsample_nearest3d: input shape is [2, 2]"));
  EXPECT_TRUE(invalid(plan({0, 1, 2, 0, 2}, {0, 1, 2, 2, 2}), "input shape is [0, 1, 2, 0, 2]"));
  EXPECT_TRUE(invalid(plan(cube, {1, 1, 2, 2, 0}), "output shape is [1, 1, 2, 2, 0]"));
  EXPECT_TRUE(invalid(plan(cube, {1, 2, 2, 2, 2}), "the N and C of input"));
  const TensorView integers = layout(cube, DataType::kInt32);
  EXPECT_TRUE(failed(ops::plan_upsample_nearest3d(integers, integers), StatusCode::kUnsupported,
                     "input type is int32"));
  EXPECT_TRUE(invalid(ops::plan_upsample_nearest3d(layout(cube), integers), "output type"));
  for (const double scale : {0.0, -1.0, double{NAN}, double{INFINITY}}) {
    EXPECT_TRUE(invalid(ops::plan_upsample_nearest3d(layout(cube), layout(cube), {{{1, scale, 1}}}),
                        "scale of H is"));
  }
}

TEST(OperatorPlans, RunRefusesBadPointersAndWritesNothing) {
  const bool flags[] = {true, false};
  float data[] = {1, 2, 3, 4, 5, 6};
  const TensorView pair = layout({2});
  const auto plan = value_of(ops::plan_select(layout({2}, DataType::kBool), pair, pair, pair));
  float* const a = data;
  float* const b = data + 2;
  float* const output = data + 4;
  EXPECT_TRUE(
      failed(plan.run(flags, a, nullptr, output), StatusCode::kNullPointer, "select: b is"));
  EXPECT_TRUE(failed(plan.run(flags, a, b, nullptr), StatusCode::kNullPointer, "output is null"));
  EXPECT_TRUE(invalid(plan.run(a, flags, b, output), "condition points to float32, expected bool"));
  const void* const crooked = reinterpret_cast<const char*>(data) + 1;
  EXPECT_TRUE(invalid(plan.run(flags, crooked, b, output), "expected a multiple of 4"));
  EXPECT_TRUE(invalid(plan.run(flags, a, b, b + 1), "output may overlap b"));
  const void* const output_as_flags = output;
  EXPECT_TRUE(invalid(plan.run(output_as_flags, a, b, output), "output may overlap condition"));
  EXPECT_THAT(data, ElementsAre(1, 2, 3, 4, 5, 6));

  ASSERT_OK(plan.run(flags, a, b, output));
  EXPECT_THAT(data, ElementsAre(1, 2, 3, 4, 1, 4));
  ASSERT_OK(plan.run(flags, b, a, output));
  EXPECT_THAT(data, ElementsAre(1, 2, 3, 4, 3, 2));
}

TEST(OperatorPlans, OnlyFloorAndSelectWorkInPlace) {
  float data[4] = {};
  const TensorView square(data, {1, 1, 1, 2, 2});
  EXPECT_TRUE(invalid(ops::upsample_nearest3d(square, square), "output may overlap input"));
  EXPECT_TRUE(invalid(ops::max(square, {data + 3, {}}), "output may overlap input"));
  EXPECT_TRUE(invalid(ops::floor({data, {2, 2}, {1, 2}}, {data, {2, 2}}), "may overlap"));
}

TEST(OperatorPlans, ColumnsOfOneTableDoNotOverlap) {
  constexpr std::int64_t kRows = 500'000;
  std::vector<float> table(4 * kRows, 1.5F);
  ASSERT_OK(ops::floor({&table[0], {kRows, 2}, {4, 1}}, {&table[2], {kRows, 2}, {4, 1}}));
  EXPECT_THAT(std::vector(table.end() - 4, table.end()), ElementsAre(1.5, 1.5, 1, 1));
  EXPECT_OK(ops::floor({&table[0], {kRows}, {2}}, {&table[1], {kRows}, {4}}));
}

TEST(OperatorPlans, OverlapIsRefusedExactlyWhenAddressesAreShared) {
  std::vector<float> memory(400);
  Random random;
  for (int trial = 0; trial < 20'000; ++trial) {
    const Dims shape = {pick(random, 1, 3), pick(random, 1, 3), pick(random, 1, 4)};
    TensorView views[2];
    std::vector<std::int64_t> places[2];
    for (int side = 0; side < 2; ++side) {
      const std::int64_t first = pick(random, 190, 210);
      const Dims steps = {pick(random, -20, 20), pick(random, -9, 9), pick(random, -4, 4)};
      views[side] = {&memory[first], shape, steps};
      for_each_index(shape, [&](const Dims& i) {
        places[side].push_back(first + i[0] * steps[0] + i[1] * steps[1] + i[2] * steps[2]);
      });
    }
    const std::set<std::int64_t> written(places[1].begin(), places[1].end());
    bool shared = false;
    for (const std::int64_t place : places[0]) shared = shared || written.count(place) != 0;
    const bool allowed = written.size() == places[1].size() && (!shared || places[0] == places[1]);
    ASSERT_EQ(ops::floor(views[0], views[1]).ok(), allowed) << "trial " << trial;
  }
}

TEST(OperatorPlans, NeitherPlanningNorRunningAllocates) {
  constexpr std::int64_t kSide = 1024;
  const Dims shape = {1, 1, 1, kSide, kSide};
  const std::vector<float> input(kSide * kSide);
  const std::vector<std::uint8_t> flags(input.size());
  std::vector<float> output(input.size());
  const ConstTensorView from(input.data(), shape);
  const TensorView to(output.data(), shape);
  for (const Context& context : {Context(), cpu_context(2)}) {
    const AllocationCounter allocations;
    const Status statuses[] = {
        ops::floor(from, to, context), ops::max(from, {output.data(), {}}, context),
        ops::select({flags.data(), shape}, from, {input.data(), {}}, to, context),
        ops::upsample_nearest3d({input.data(), {1, 1, 1, 9, 9}}, to, {}, context)};
    EXPECT_EQ(allocations.calls(), 0);
    for (const Status& status : statuses) EXPECT_OK(status);
  }
}

TEST(OperatorPlans, RunningOutOfMemoryForAMessageIsAStatus) {
  const Context context;
  const FailingAllocation failing(0);
  EXPECT_EQ(ops::floor(layout({2}), layout({3}), context).code(), StatusCode::kOutOfMemory);
}

/// A back end that computes nothing, wants a workspace and records what it is asked.
struct RecordingBackend final : Backend, OperatorKernels {
  std::string_view name() const override { return "recording"; }
  Device device() const override { return {}; }
  void* stream() const override { return nullptr; }
  int cores() const override { return 1; }
  Result<void*> allocate(std::size_t /*bytes*/) override { return static_cast<void*>(memory); }
  void release(void* /*memory*/) noexcept override { calls += "release "; }
  Status copy_to_device(void*, const void*, std::size_t) override { return {}; }
  Status copy_to_host(void*, const void*, std::size_t) override { return {}; }
  Status synchronize() override {
    calls += "synchronize ";
    return {};
  }
  OperatorKernels& operators() override { return *this; }
  std::unique_ptr<MaskWriter> make_mask_writer() override { return nullptr; }

  Result<KernelChoice> choose(const Operation& operation) const override {
    loop = operation.loop;
    return choice;
  }
  Status run(const Operation&, const KernelChoice&, const OperandData&, void* workspace) override {
    calls += workspace == memory ? "run " : "run without workspace ";
    return outcome;
  }

  alignas(64) float memory[64] = {};
  Result<KernelChoice> choice = KernelChoice{ops::Placement::kCpuFallback, 128};
  Status outcome;
  mutable Loop loop;
  std::string calls;
};

struct OperatorBackend : testing::Test {
  const Context context = *ContextAccess::make(
      {}, [](ThreadPool& /*threads*/) { return std::make_unique<RecordingBackend>(); });
  RecordingBackend& backend = static_cast<RecordingBackend&>(backend_of(context));
  float value = 0;
  const TensorView scalar{&value, {}};
};

TEST_F(OperatorBackend, PlanReportsItsChoiceAndChecksTheWorkspace) {
  EXPECT_EQ(value_of(ops::plan_floor(scalar, scalar)).placement(), ops::Placement::kDevice);
  const auto plan = value_of(ops::plan_floor(scalar, scalar, context));
  EXPECT_EQ(plan.placement(), ops::Placement::kCpuFallback);
  EXPECT_EQ(plan.workspace_bytes(), 128U);

  float* const memory = backend.memory;
  EXPECT_TRUE(invalid(plan.run(&value, &value, {memory, 127}), "127 bytes, expected at least 128"));
  EXPECT_TRUE(failed(plan.run(&value, &value, {nullptr, 128}), StatusCode::kNullPointer, "works"));
  EXPECT_TRUE(invalid(plan.run(&value, &value, {memory + 1, 128}), "a multiple of 64"));
  EXPECT_TRUE(invalid(plan.run(memory + 31, &value, {memory, 128}), "workspace overlaps input"));
  EXPECT_OK(plan.run(memory + 32, &value, {memory, 128}));
  EXPECT_EQ(backend.calls, "run ");
}

TEST_F(OperatorBackend, EmptyOperandsNeedNoWorkspaceDataOrKernel) {
  const auto plan = value_of(ops::plan_max(layout({3, 0}), scalar, context));
  EXPECT_EQ(plan.workspace_bytes(), 0U);
  EXPECT_OK(plan.run(nullptr, &value));
  EXPECT_EQ(backend.calls, "");
}

TEST_F(OperatorBackend, OneCallKeepsItsWorkspaceUntilTheStreamIsDone) {
  EXPECT_OK(ops::floor(scalar, scalar, context));
  EXPECT_EQ(backend.calls, "run synchronize release ");
}

TEST_F(OperatorBackend, FailuresKeepTheirKindAndNameTheOperator) {
  backend.outcome = {StatusCode::kDeviceFailure, "no launch"};
  EXPECT_TRUE(failed(ops::floor(scalar, scalar, context), StatusCode::kDeviceFailure, "floor: no"));
  backend.choice = Status(StatusCode::kUnsupported, "no kernel");
  EXPECT_TRUE(failed(ops::max(scalar, scalar, context), StatusCode::kUnsupported, "max: no"));
}

TEST_F(OperatorBackend, DenseOperandsInAnyOrderBecomeOneRow) {
  const TensorView turned = strided({2, 1, 3, 4}, {-1, 77, 8, 2});
  ASSERT_OK(ops::plan_floor(turned, turned, context));
  EXPECT_EQ(backend.loop.rank, 1);
  EXPECT_EQ(backend.loop.inner().size, 24);
  EXPECT_THAT(backend.loop.inner().strides, ElementsAre(4, 4, 0, 0));
}

}  // namespace
}  // namespace sightline::test
