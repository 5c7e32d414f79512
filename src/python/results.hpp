// A Pipeline's results as the fields of their Python classes, in new arrays.
#pragma once

#include "python/devices.hpp"
#include "sightline/config.hpp"
#include "sightline/detections.hpp"

namespace sightline::python {

/// Must come before the two below.
void intern_report_names();

nb::dict to_python(const Detections& detections, nb::handle classes, bool labels_points = false);
void add_report(nb::dict& fields, const DropCounts& dropped, const std::vector<StageTime>& stages);

}  // namespace sightline::python
