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

  Status fetch(const Context& context, CandidatesView& candidates) {
    SIGHTLINE_TRY(fetch(context, candidates.boxes, candidates.labels));
    return bring_to_host(context, candidates.scores, scores_);
  }

 private:
  Scratch<std::byte> boxes_, scores_, labels_;
};

}  // namespace sightline
