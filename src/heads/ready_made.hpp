// The head for boxes that the caller has already made: it passes them through.
#pragma once

#include <cstddef>
#include <string_view>

#include "sightline/boxes.hpp"
#include "sightline/status.hpp"

namespace sightline {

/// Copies a checked `source`, which may view `target`, as float32 with labels: 0 if it has none.
/// Fails at a label that is no index below `class_count`, unless that is 0.
Status copy_ready_made(std::string_view operation, const CandidatesView& source,
                       std::size_t class_count, Candidates& target);

}  // namespace sightline
