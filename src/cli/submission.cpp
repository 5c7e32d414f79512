#include "cli/submission.hpp"

#include <algorithm>

#include "cli/console.hpp"
#include "core/errors.hpp"
#include "sightline/io/nuscenes.hpp"

namespace sightline::cli {
namespace {

Status add_frame(const RunPlan& plan, Job frame, io::NuScenesWriter& writer) {
  SIGHTLINE_TRY(find_pose(plan, frame));
  if (!frame.pose || frame.pose->sample_token.empty()) return {};
  const io::FramePose& row = *frame.pose;
  const Result<Pose> global_from_model = compose(row.world_from_sensor, plan.sensor_from_model);
  SIGHTLINE_TRY(global_from_model.status());
  const Result<io::BoxTable> table = io::read_box_table(frame.table);
  SIGHTLINE_TRY(table.status());
  return prefixed(frame.table.native(), writer.add(row.sample_token, *global_from_model, *table));
}

std::int64_t samples_in(const RunPlan& plan) {
  if (!plan.poses) return 0;
  const std::vector<io::FramePose>& rows = plan.poses->rows();
  return std::count_if(rows.begin(), rows.end(),
                       [](const io::FramePose& row) { return !row.sample_token.empty(); });
}

}  // namespace

Result<std::string> write_submission(const RunPlan& plan, const RunRecord& record) {
  const std::filesystem::path path = plan.arguments.out / kSubmissionName;
  Result<io::NuScenesWriter> writer = io::NuScenesWriter::create(path);
  SIGHTLINE_TRY(writer.status());
  for (std::size_t index = 0; index < plan.jobs.size(); ++index) {
    for (const Job& frame : plan.jobs[index].frames(record.batch(index))) {
      SIGHTLINE_TRY(add_frame(plan, frame, *writer));
    }
  }
  const Result<io::NuScenesCounts> counts = writer->finish();
  SIGHTLINE_TRY(counts.status());
  std::string text =
      fmt::format("{}: {} in {} of {}", path.native(), counted(counts->written, "box", "boxes"),
                  counts->samples, counted(samples_in(plan), "sample", "samples"));
  if (counts->beyond_max_boxes != 0) {
    text += fmt::format(", without {} beyond {} a sample", counts->beyond_max_boxes,
                        io::kMaxNuScenesBoxes);
  }
  if (counts->invalid != 0) text += fmt::format(", without {} invalid", counts->invalid);
  return report_row("Submission", text);
}

}  // namespace sightline::cli
