#include "pipeline/network_link.hpp"

#include <iterator>

#include "core/errors.hpp"

namespace sightline {

void NetworkLink::connect(std::shared_ptr<Network> network) {
  network_ = std::move(network);
  outputs_.clear();
}

Status NetworkLink::run(const PreparedFrame& input) {
  const bool stays = context_.device() == Device{} || network_->takes_host_input();
  if (!stays) SIGHTLINE_TRY(upload(input));
  return network_->run(stays ? input : uploaded_, context_, outputs_);
}

Status NetworkLink::upload(const PreparedFrame& input) {
  uploaded_ = input;
  ConstTensorView* const views[] = {&uploaded_.voxels, &uploaded_.coords, &uploaded_.counts,
                                    &uploaded_.point_voxels, &uploaded_.pillar_features};
  while (buffers_.size() < std::size(views)) buffers_.emplace_back(context_);
  auto buffer = buffers_.begin();
  for (ConstTensorView* view : views) {
    DeviceBuffer& memory = *buffer++;
    if (view->shape.rank() == 0) continue;
    const std::size_t bytes = element_count(view->shape) * size_of(view->type);
    SIGHTLINE_TRY(memory.reserve(bytes));
    SIGHTLINE_TRY(memory.copy_from_host(view->data, bytes));
    *view = memory.view(view->type, view->shape);
  }
  return {};
}

}  // namespace sightline
