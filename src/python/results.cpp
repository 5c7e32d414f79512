#include "python/results.hpp"

#include <nanobind/stl/string_view.h>

#include <array>
#include <string>
#include <string_view>

#include "python/tables.hpp"

namespace sightline::python {
namespace {

/// Kept for the life of the interpreter: making these strings would be a third of a small frame.
struct KeptNames {
  nb::handle candidate_count, dropped, stage_times, classes;
  std::array<nb::handle, kDropCauses.size()> causes;
  /// Every cause, at 0.
  nb::handle nothing_dropped;
} names;

nb::dict times_by_stage(const std::vector<StageTime>& stages) {
  nb::dict times;
  for (const StageTime& stage : stages) times[nb::cast(stage.name)] = stage.seconds;
  return times;
}

nb::object counts_by_cause(const DropCounts& counts) {
  nb::object dropped = nb::steal(PyDict_Copy(names.nothing_dropped.ptr()));
  if (!dropped.is_valid()) throw nb::python_error();
  for (std::size_t cause = 0; cause < kDropCauses.size(); ++cause) {
    const std::int64_t count = counts.*kDropCauses[cause].count;
    if (count != 0) dropped[names.causes[cause]] = count;
  }
  return dropped;
}

}  // namespace

void intern_report_names() {
  const auto intern = [](std::string_view name) {
    return nb::handle(PyUnicode_InternFromString(std::string(name).c_str()));
  };
  names.classes = intern("classes");
  names.candidate_count = intern("candidate_count");
  names.dropped = intern("dropped");
  names.stage_times = intern("stage_times");
  names.nothing_dropped = nb::dict().release();
  for (std::size_t cause = 0; cause < kDropCauses.size(); ++cause) {
    names.causes[cause] = intern(kDropCauses[cause].name);
    names.nothing_dropped[names.causes[cause]] = 0;
  }
}

nb::dict to_python(const Detections& detections, nb::handle classes, bool labels_points) {
  nb::dict fields = to_python(static_cast<const Candidates&>(detections));
  fields[names.classes] = classes;
  fields[names.candidate_count] = detections.candidate_count;
  if (labels_points) {
    const auto count = static_cast<std::int64_t>(detections.point_ground.size());
    fields["point_ground"] = copy_to_numpy(detections.point_ground.data(), DataType::kBool, count);
    fields["point_clusters"] = copy_to_numpy(detections.point_clusters);
  }
  add_report(fields, detections.dropped, detections.stage_times);
  return fields;
}

void add_report(nb::dict& fields, const DropCounts& dropped, const std::vector<StageTime>& stages) {
  fields[names.dropped] = counts_by_cause(dropped);
  fields[names.stage_times] = times_by_stage(stages);
}

}  // namespace sightline::python
