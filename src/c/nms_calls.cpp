// The C functions of NMS and IoU.
#include <memory>
#include <optional>
#include <string>

#include "c/arguments.hpp"
#include "sightline/iou.hpp"
#include "sightline/nms.hpp"

struct sightline_nms {  // NOLINT(readability-identifier-naming)
  sightline::Nms nms;
  sightline::NmsResult result = {};
  sightline_nms_result shown = {};
};

namespace sightline::c {
namespace {

Metric read_metric(sightline_metric metric) {
  constexpr Metric kMetrics[] = {Metric::kIouBev, Metric::kIou3d, Metric::kIouAligned,
                                 Metric::kCircle, Metric::kOnSight};
  if (metric > SIGHTLINE_ON_SIGHT) refuse("metric", std::to_string(metric), "a sightline_metric");
  return kMetrics[metric];
}

std::optional<std::int64_t> read_limit(std::size_t limit, std::string_view name) {
  return limit == 0 ? std::nullopt : std::optional(size_within(limit, name));
}

sightline_nms* make_nms(const sightline_nms_options& given) {
  NmsOptions options;
  options.metric = read_metric(given.metric);
  options.threshold = given.threshold;
  options.across_classes = given.across_classes;
  options.top_k = read_limit(given.top_k, "options.top_k");
  options.max_keep = read_limit(given.max_keep, "options.max_keep");
  auto handle = std::make_unique<sightline_nms>(sightline_nms{value_of(Nms::create(options))});
  check(handle->nms.reserve(size_within(given.capacity, "options.capacity")));
  handle->result.kept.reserve(given.capacity);
  return handle.release();
}

const sightline_nms_result* run_nms(sightline_nms& self, const sightline_boxes* boxes) {
  check(self.nms.run(read_boxes(boxes, "boxes"), self.result));
  self.shown.count = self.result.kept.size();
  self.shown.kept = self.result.kept.data();
  self.shown.suppressed = self.result.suppressed;
  self.shown.invalid = self.result.invalid;
  self.shown.beyond_top_k = self.result.beyond_top_k;
  self.shown.beyond_max_keep = self.result.beyond_max_keep;
  return &self.shown;
}

void write_ious(const sightline_boxes* a, const sightline_boxes* b, sightline_metric metric,
                bool in_pairs, float* ious) {
  const CandidatesView rows = read_boxes(a, "a");
  const CandidatesView columns = read_boxes(b, "b");
  const Dims shape =
      in_pairs ? Dims{rows.boxes.count} : Dims{rows.boxes.count, columns.boxes.count};
  if (element_count(shape) != 0 && rows.frame.origin != columns.frame.origin) {
    refuse("b.origin", "another than a.origin", "both sets of boxes around one origin");
  }
  const auto write = in_pairs ? iou_pairs : iou_matrix;
  check(write(rows.boxes, columns.boxes, {ious, shape}, {read_metric(metric)}, {}));
}

}  // namespace
}  // namespace sightline::c

namespace c_api = sightline::c;

sightline_status sightline_nms_create(const sightline_nms_options* options, sightline_nms** nms,
                                      sightline_error* error) {
  return c_api::guarded(nms, "nms", error,
                        [&] { return c_api::make_nms(c_api::read_struct(options, "options")); });
}

void sightline_nms_destroy(sightline_nms* nms) { delete nms; }

sightline_status sightline_nms_run(sightline_nms* nms, const sightline_boxes* boxes,
                                   const sightline_nms_result** result, sightline_error* error) {
  return c_api::guarded(result, "result", error,
                        [&] { return c_api::run_nms(*c_api::required(nms, "nms"), boxes); });
}

sightline_status sightline_iou_matrix(const sightline_boxes* a, const sightline_boxes* b,
                                      sightline_metric metric, float* ious,
                                      sightline_error* error) {
  return c_api::guarded(error, [&] { c_api::write_ious(a, b, metric, /*in_pairs=*/false, ious); });
}

sightline_status sightline_iou_pairs(const sightline_boxes* a, const sightline_boxes* b,
                                     sightline_metric metric, float* ious, sightline_error* error) {
  return c_api::guarded(error, [&] { c_api::write_ious(a, b, metric, /*in_pairs=*/true, ious); });
}
