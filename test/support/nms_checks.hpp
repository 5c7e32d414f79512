// Running NMS every way there is.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "sightline/nms.hpp"

namespace sightline::test {

using Indices = std::vector<std::int64_t>;

NmsOptions nms_options(Metric metric, double threshold);

/// Unlabelled, with scores that fall in the order given.
Candidates in_score_order(std::initializer_list<Box> boxes);

/// The kept list. The test fails unless both strategies give it on every instruction set, and
/// every device does too.
Indices kept_every_way(const CandidatesView& candidates, NmsOptions options);

/// Whether both strategies, on every instruction set, and every device give all of the reference's
/// result.
testing::AssertionResult matches_reference(const Candidates& candidates, NmsOptions options,
                                           const Context& context = {});

}  // namespace sightline::test
