// What scoring and drawing share about the frames that boxes lie in.
#pragma once

#include "sightline/io/saved_boxes.hpp"

namespace sightline::io {

/// Fails for a run's boxes in the world's frame, from which nothing leads back to the sensor's.
Status check_not_in_world(const SavedBoxes& boxes);

/// Into the frame of the results. The extras that no protocol reads are dropped.
Status move_labels(const SavedBoxes& results, SavedBoxes& labels);

}  // namespace sightline::io
