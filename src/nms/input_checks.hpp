// The rules for the views that NMS, the mask kernel and IoU take.
#pragma once

#include <cstdint>
#include <string_view>

#include "sightline/boxes.hpp"
#include "sightline/status.hpp"

namespace sightline {

// A view may be in host memory or on `device`.

/// `name` is a plural, such as "scores".
Status check_memory(std::string_view operation, std::string_view name, const void* data,
                    Device location, std::int64_t count, Device device = {});
Status check_boxes(std::string_view operation, const BoxesView& boxes, Device device = {});
/// Labels that are not set pass. In host memory, their values are checked too.
Status check_labels(std::string_view operation, const ConstTensorView& labels, std::int64_t count,
                    Device device = {});
Status check_candidates(std::string_view operation, const CandidatesView& candidates,
                        Device device = {});

}  // namespace sightline
