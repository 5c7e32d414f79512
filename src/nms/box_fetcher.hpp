// Boxes are ordered and prepared on the host, so those on the context's device are fetched first.
#pragma once

#include <cstddef>

#include "backends/transfers.hpp"
#include "sightline/boxes.hpp"

namespace sightline {

/// The views then point at copies, which last until the next call. Any other view is left as it is.
class BoxFetcher {
 public:
  Status fetch(const Context& context, BoxesView& boxes, ConstTensorView& labels) {
    if (context.device() == Device{}) return {};
    ConstTensorView fields(boxes.data, boxes.type, {kBoxFields, boxes.count},
                           {boxes.field_stride, boxes.box_stride}, boxes.device);
    SIGHTLINE_TRY(bring_to_host(context, fields, boxes_));
    boxes = *BoxesView::from_tensor(fields);
    return bring_to_host(context, labels, labels_);
  }

  /// The result is on_host(). On a host context that is `candidates` itself.
  Status fetch(const Context& context, const CandidatesView& candidates) {
    on_host_ = &candidates;
    if (context.device() == Device{}) return {};
    fetched_ = candidates;
    on_host_ = &fetched_;
    SIGHTLINE_TRY(fetch(context, fetched_.boxes, fetched_.labels));
    return bring_to_host(context, fetched_.scores, scores_);
  }

  const CandidatesView& on_host() const { return *on_host_; }

 private:
  const CandidatesView* on_host_ = nullptr;
  CandidatesView fetched_;
  Scratch<std::byte> boxes_, scores_, labels_;
};

}  // namespace sightline
