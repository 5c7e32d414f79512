#include "test/support/nms_checks.hpp"

#include <optional>
#include <string>
#include <tuple>

#include "test/support/contexts.hpp"
#include "test/support/instruction_sets.hpp"
#include "test/support/reference_nms.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {
namespace {

/// Calls check(result, description of the way).
template <class Check>
void run_every_way(const CandidatesView& candidates, NmsOptions options, const Context& context,
                   const Check& check) {
  for (const Strategy strategy : {Strategy::kGrid, Strategy::kMask}) {
    options.strategy = strategy;
    for_each_instruction_set([&] {
      check(value_of(nms(candidates, options, context)),
            std::string(to_string(strategy)) + " on " + std::string(cpu_instruction_set()));
    });
  }
  static const std::vector<Context> devices = device_contexts();
  options.strategy = Strategy::kAuto;
  for (const Context& device : devices) {
    check(
        value_of(nms(candidates, options, device)),
        std::string(device.backend_name()) + " with " + std::to_string(device.cores()) + " cores");
  }
}

auto fields_of(const NmsResult& result) {
  return std::tie(result.invalid, result.beyond_top_k, result.beyond_max_keep, result.suppressed,
                  result.kept, result.suppressed_by);
}

}  // namespace

NmsOptions nms_options(Metric metric, double threshold) {
  NmsOptions options;
  options.metric = metric;
  options.threshold = threshold;
  return options;
}

Candidates in_score_order(std::initializer_list<Box> boxes) {
  Candidates candidates{boxes, {}, {}};
  for (std::size_t i = 0; i < boxes.size(); ++i)
    candidates.scores.push_back(-static_cast<float>(i));
  return candidates;
}

Indices kept_every_way(const CandidatesView& candidates, NmsOptions options) {
  std::optional<Indices> first;
  run_every_way(candidates, std::move(options), {}, [&](const NmsResult& result, const auto& way) {
    if (!first) first = result.kept;
    EXPECT_EQ(result.kept, *first) << way;
  });
  return *first;
}

testing::AssertionResult matches_reference(const Candidates& candidates, NmsOptions options,
                                           const Context& context) {
  options.record_suppressors = true;
  const NmsResult expected = reference_nms(candidates, options);
  testing::AssertionResult outcome = testing::AssertionSuccess();
  run_every_way(candidates.view(), options, context, [&](const NmsResult& result, const auto& way) {
    if (fields_of(result) == fields_of(expected)) return;
    outcome = testing::AssertionFailure()
              << way << ", " << to_string(options.metric) << " at " << options.threshold << ", "
              << candidates.size() << " boxes\n     got "
              << testing::PrintToString(fields_of(result)) << "\nexpected "
              << testing::PrintToString(fields_of(expected));
  });
  return outcome;
}

}  // namespace sightline::test
