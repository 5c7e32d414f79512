#include "nms/box_fetcher.hpp"

#include "backends/context_access.hpp"
#include "backends/transfers.hpp"
#include "nms/input_checks.hpp"

namespace sightline {

Status BoxFetcher::reserve(const Context& context, std::int64_t boxes) {
  PairKernels* const pairs = backend_of(context).pairs();
  if (pairs == nullptr) return {};
  if (!kernel_) kernel_ = pairs->make_fetch_kernel();
  return kernel_->reserve(boxes);
}

Status BoxFetcher::fetch(std::string_view operation, const Context& context,
                         CandidatesView& candidates) {
  if (context.device() == Device{} || candidates.boxes.count == 0) return {};
  SIGHTLINE_TRY(kernel_ ? kernel_->run(candidates) : copy_spans(context, candidates));
  // Only now can the labels be read, and a view whose strides no copy can follow be told.
  if (candidates.scores.data != nullptr) return check_candidates(operation, candidates);
  SIGHTLINE_TRY(check_boxes(operation, candidates.boxes));
  return check_labels(operation, candidates.labels, candidates.boxes.count);
}

Status BoxFetcher::copy_spans(const Context& context, CandidatesView& candidates) {
  BoxesView& boxes = candidates.boxes;
  ConstTensorView fields(boxes.data, boxes.type, {kBoxFields, boxes.count},
                         {boxes.field_stride, boxes.box_stride}, boxes.device);
  SIGHTLINE_TRY(bring_to_host(context, fields, boxes_));
  boxes = *BoxesView::from_tensor(fields);
  SIGHTLINE_TRY(bring_to_host(context, candidates.scores, scores_));
  return bring_to_host(context, candidates.labels, labels_);
}

}  // namespace sightline
