#include "core/errors.hpp"
#include "io/boxes/sequence_table.hpp"
#include "sightline/io/box_table.hpp"

namespace sightline::io {
namespace {

/// `rows` has the table's index of each of the frame's boxes.
void append_result(const NmsResult& frame, const std::vector<std::int64_t>& rows, NmsResult& all) {
  for (const std::int64_t index : frame.kept) all.kept.push_back(rows[index]);
  for (std::size_t index = 0; index < frame.suppressed_by.size(); ++index) {
    const std::int64_t suppressor = frame.suppressed_by[index];
    all.suppressed_by[rows[index]] = suppressor < 0 ? -1 : rows[suppressor];
  }
  for (const auto count :
       {&NmsResult::invalid, &NmsResult::beyond_top_k, &NmsResult::beyond_max_keep,
        &NmsResult::suppressed, &NmsResult::low_score}) {
    all.*count += frame.*count;
  }
  all.scores.insert(all.scores.end(), frame.scores.begin(), frame.scores.end());
  for (std::int64_t row = 0; row < frame.boxes.size(); ++row) all.boxes.push_back(frame.boxes[row]);
  all.velocities.insert(all.velocities.end(), frame.velocities.begin(), frame.velocities.end());
}

}  // namespace

Result<NmsResult> nms_by_frame(const Candidates& table, bool by_label, const NmsOptions& options,
                               const Context& context) {
  return catch_out_of_memory([&]() -> Result<NmsResult> {
    const auto suppress = [&](const Candidates& boxes) {
      CandidatesView view = boxes.view();
      if (!by_label) view.labels = {};
      return nms(view, options, context);
    };
    SIGHTLINE_TRY(check_columns(table));
    const auto frames = rows_by_frame(table);
    if (frames.size() < 2) return suppress(table);
    NmsResult all;
    Candidates boxes;
    for (const auto& frame : frames) {
      boxes.select(table, frame.second);
      const Result<NmsResult> result = suppress(boxes);
      SIGHTLINE_TRY(result.status());
      if (!result->suppressed_by.empty()) all.suppressed_by.resize(table.size(), -1);
      append_result(*result, frame.second, all);
    }
    return all;
  });
}

}  // namespace sightline::io
