// The rules for the views that NMS, the mask kernel and IoU take.
#pragma once

#include <cstdint>
#include <string_view>

#include "sightline/boxes.hpp"
#include "sightline/status.hpp"

namespace sightline {

/// `name` is a plural, such as "scores".
Status check_host_memory(std::string_view operation, std::string_view name, const void* data,
                         Device device, std::int64_t count);
Status check_boxes(std::string_view operation, const BoxesView& boxes);
/// Labels that are not set pass. Their values are checked too.
Status check_labels(std::string_view operation, const ConstTensorView& labels, std::int64_t count);
Status check_candidates(std::string_view operation, const CandidatesView& candidates);

}  // namespace sightline
