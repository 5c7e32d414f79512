// NMS, the mask and IoU on arbitrary floats. Every route must agree with every other on all input,
// and with the tests' reference wherever rounding cannot decide a pair.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "sightline/iou.hpp"
#include "sightline/mask.hpp"
#include "test/fuzz/harness.hpp"
#include "test/fuzz/nms_case.hpp"
#include "test/support/instruction_sets.hpp"
#include "test/support/reference_nms.hpp"

namespace sightline::fuzz {
namespace {

using Mask = std::vector<std::int16_t>;

bool measures_overlap(Metric metric) {
  return metric != Metric::kCircle && metric != Metric::kOnSight;
}

std::string pair_name(std::int64_t i, std::int64_t j) {
  return "boxes " + std::to_string(i) + " and " + std::to_string(j);
}

/// Whether the reference's own rounding is far below 1e-5, which it is not for the thinnest boxes.
bool suits_reference(const Box& box) {
  const double least = std::min(box.dx, box.dy);
  return !(least > 0) || std::max(box.dx, box.dy) < 1e8 * least;
}

/// The rule with each limit moved a little, so that more pairs pass (`ease` 1) or fewer (-1).
SuppressionRule eased(SuppressionRule rule, double threshold, double ease) {
  const double factor = 1 + ease * 1e-9;
  rule.threshold = measures_overlap(rule.metric) ? threshold - ease * 1e-7 : threshold * factor;
  OnSightOptions& sight = rule.on_sight;
  sight.max_distance *= factor;
  sight.max_heading_difference += ease * 1e-9;
  if (sight.sector_width != OnSightOptions().sector_width) sight.sector_width -= ease * 1e-9;
  return rule;
}

/// The reference's decision, unless rounding could change it.
std::optional<bool> clear_decision(const SuppressionRule& rule, double threshold, const Box& a,
                                   const Box& b) {
  if (measures_overlap(rule.metric) && !(suits_reference(a) && suits_reference(b))) return {};
  const SuppressionRule strict = eased(rule, threshold, -1);
  const SuppressionRule lenient = eased(rule, threshold, 1);
  if (!test::reference_suppresses(lenient, lenient.threshold, a, b)) return false;
  if (test::reference_suppresses(strict, strict.threshold, a, b)) return true;
  return {};
}

Mask mask_of(const NmsCase& call, const Context& context) {
  const CandidatesView view = call.view();
  const Tiling tiling = must(make_tiling(view.boxes.count, view.boxes.type, context));
  MaskKernel kernel = must(MaskKernel::create(call.options, context));
  Mask mask(tiling.box_count * tiling.aligned_count, -1);
  FUZZ_REQUIRE(kernel.bind(tiling, view.boxes, view.labels).ok());
  FUZZ_REQUIRE(kernel.run({mask.data(), {tiling.box_count, tiling.aligned_count}}).ok());
  return mask;
}

/// Empty for a metric that is no IoU.
std::vector<double> ious_of(const NmsCase& call) {
  if (!measures_overlap(call.options.metric)) return {};
  const BoxesView boxes = call.view().boxes;
  std::vector<double> ious(boxes.count * boxes.count, -1);
  const TensorView out(ious.data(), {boxes.count, boxes.count});
  FUZZ_REQUIRE(iou_matrix(boxes, boxes, out, {call.options.metric}).ok());
  return ious;
}

void check_iou(const SuppressionRule& rule, const Box& a, const Box& b, double iou, double mirror) {
  const bool both_valid = test::reference_suppresses(rule, -INFINITY, a, b);
  if (!both_valid) return FUZZ_REQUIRE(std::isnan(iou) && std::isnan(mirror));
  FUZZ_REQUIRE(iou >= 0 && iou <= 1 && iou == mirror);
  if (!suits_reference(a) || !suits_reference(b)) return;
  FUZZ_REQUIRE(std::abs(iou - test::reference_measure(rule, a, b)) <= 1e-5, std::to_string(iou));
}

/// Returns whether the reference decides every pair.
bool check_pairs(const NmsCase& call, const Mask& mask) {
  const NmsOptions& rule = call.options;
  const Candidates& all = call.candidates;
  const std::int64_t count = all.size();
  const auto row = static_cast<std::int64_t>(mask.size()) / count;
  const std::vector<double> ious = ious_of(call);
  bool all_clear = true;
  Mask expected(mask.size(), 1);
  for (std::int64_t i = 0; i < count; ++i) {
    const auto special = rule.class_thresholds.find(all.labels.empty() ? 0 : all.labels[i]);
    const double threshold =
        special == rule.class_thresholds.end() ? rule.threshold : special->second;
    for (std::int64_t j = 0; j < i; ++j) {
      const Box a = all.boxes[i];
      const Box b = all.boxes[j];
      if (!ious.empty()) check_iou(rule, a, b, ious[i * count + j], ious[j * count + i]);
      if (!all.labels.empty() && all.labels[i] != all.labels[j]) continue;
      const bool suppresses = mask[i * row + j] == 0;
      const std::optional<bool> decision = clear_decision(rule, threshold, a, b);
      const bool fits_iou = ious.empty() || suppresses == (ious[i * count + j] > threshold + 1e-9);
      if (!fits_iou || decision == !suppresses) {
        FUZZ_REQUIRE(fits_iou && decision == suppresses, pair_name(i, j));
      }
      all_clear = all_clear && decision.has_value();
      if (suppresses) expected[i * row + j] = expected[j * row + i] = 0;
    }
  }
  FUZZ_REQUIRE(mask == expected);
  return all_clear;
}

bool same_result(const NmsResult& a, const NmsResult& b) {
  const auto fields = [](const NmsResult& result) {
    return std::tie(result.kept, result.suppressed_by, result.invalid, result.beyond_top_k,
                    result.beyond_max_keep, result.suppressed);
  };
  return fields(a) == fields(b);
}

NmsResult result_of(const NmsCase& call, Strategy strategy, const Context& context = {}) {
  NmsOptions options = call.options;
  options.strategy = strategy;
  return must(nms(call.view(), options, context));
}

Context context_of(const std::string& backend, int threads) {
  ContextOptions options;
  options.backend = backend;
  options.threads = threads;
  return must(Context::create(options));
}

}  // namespace

void fuzz_one(std::string_view input) {
  static const std::vector<std::int64_t> instruction_sets = test::instruction_sets();
  static const Context threaded = context_of("cpu", 2);
  static const Context emulator = context_of("ascend-emulator", 1);
  const NmsCase call = make_nms_case(input);
  if (!accepted(validate(call.options), "nms: ")) return;
  const MemoryLimit limit(64 << 20);

  const NmsResult result = result_of(call, Strategy::kGrid);
  const test::ForcedInstructionSet forced(instruction_sets[call.variant % instruction_sets.size()]);
  FUZZ_REQUIRE(same_result(result_of(call, Strategy::kGrid), result));
  FUZZ_REQUIRE(same_result(result_of(call, Strategy::kMask), result));
  if (call.variant / 16 == 1) {
    FUZZ_REQUIRE(same_result(result_of(call, Strategy::kAuto, threaded), result));
  }
  if (call.variant / 16 == 2 && call.candidates.size() <= 20) {
    FUZZ_REQUIRE(same_result(result_of(call, Strategy::kAuto, emulator), result));
  }
  if (call.candidates.size() != 0 && !check_pairs(call, mask_of(call, {}))) return;
  NmsResult expected = test::reference_nms(call.candidates, call.options);
  if (!call.options.record_suppressors) expected.suppressed_by.clear();
  FUZZ_REQUIRE(same_result(result, expected));
}

}  // namespace sightline::fuzz
