#include "cli/eval_command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/console.hpp"
#include "cli/saved_boxes.hpp"
#include "core/errors.hpp"
#include "io/csv.hpp"
#include "io/text.hpp"

namespace sightline::cli {
namespace {

using Row = std::array<std::string, 10>;

Row row_of(const ClassScore& score, bool csv) {
  const std::string none = csv ? "" : "-";
  const auto ratio = [&](std::optional<double> value) {
    return value ? fmt::format("{:.{}f}", *value, csv ? 6 : 3) : none;
  };
  const auto exact = [&](auto value) { return value ? fmt::format("{}", *value) : none; };
  return {csv ? io::text_cell(score.name) : score.name,
          exact(score.iou),
          std::to_string(score.labels),
          std::to_string(score.detections),
          std::to_string(score.matches),
          ratio(score.precision),
          ratio(score.recall),
          ratio(score.average_precision),
          ratio(score.best_f1),
          exact(score.best_threshold)};
}

std::string format_scores(const std::vector<ClassScore>& classes, bool csv) {
  std::vector<Row> rows{{"class", "iou", "labels", "detections", "matches", "precision", "recall",
                         "ap", "best_f1", "at_score"}};
  for (const ClassScore& score : classes) rows.push_back(row_of(score, csv));
  rows.push_back(row_of(Evaluation::overall(classes), csv));
  std::array<std::size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (std::size_t cell = 0; cell < row.size(); ++cell) {
      widths[cell] = std::max(widths[cell], row[cell].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    text += csv ? row[0] : fmt::format("{:<{}}", row[0], widths[0]);
    for (std::size_t cell = 1; cell < row.size(); ++cell) {
      text += csv ? "," + row[cell] : fmt::format("  {:>{}}", row[cell], widths[cell]);
    }
    text += '\n';
  }
  return text;
}

Result<std::vector<std::string>> frames_to_compare(const SavedBoxes& results,
                                                   const SavedBoxes& labels) {
  // One file of labels picks its frame out of a folder of results.
  const SavedBoxes& leading = results.is_folder() && !labels.is_folder() ? labels : results;
  std::vector<std::string> frames;
  for (const auto& [frame, file] : leading.files()) {
    SIGHTLINE_TRY(results.file_of(frame).status());
    SIGHTLINE_TRY(labels.file_of(frame).status());
    frames.push_back(frame);
  }
  return frames;
}

void tell_frames(const SavedBoxes& results, const SavedBoxes& labels, std::int64_t frames) {
  tell(fmt::format("Compared {}.", counted(frames, "frame", "frames")));
  if (!results.is_folder() || !labels.is_folder()) return;
  std::vector<std::string> unused;
  for (const auto& [frame, file] : labels.files()) {
    if (results.files().count(frame) == 0) unused.push_back(frame);
  }
  if (unused.empty()) return;
  tell(fmt::format("note: labelled frames without results are left out: {}", listed(unused)));
}

void tell_class_mismatches(const std::vector<ClassScore>& classes, const MatchingRules& rules) {
  std::vector<std::string> unlabelled;
  std::map<std::string, double> unused = rules.class_ious;
  for (const ClassScore& score : classes) {
    if (score.labels == 0) unlabelled.push_back(score.name);
    unused.erase(io::lower_case(score.name));
  }
  if (!unlabelled.empty() && !rules.any_class) {
    tell(fmt::format("note: no labelled box is of the class {}; see --alias and --any-class",
                     listed(unlabelled)));
  }
  for (const auto& [name, iou] : unused) {
    tell(fmt::format("note: --class-iou names {}, which no box has", io::excerpt(name)));
  }
}

Result<std::string> evaluate(const EvalArguments& arguments) {
  const Result<SavedBoxes> results = SavedBoxes::open(arguments.results, arguments.calibration);
  SIGHTLINE_TRY(results.status());
  const Result<SavedBoxes> labels = SavedBoxes::open(arguments.labels, arguments.calibration);
  SIGHTLINE_TRY(labels.status());
  const Result<std::vector<std::string>> frames = frames_to_compare(*results, *labels);
  SIGHTLINE_TRY(frames.status());

  Evaluation evaluation(arguments.rules);
  bool lacks_scores = false;
  for (const std::string& frame : *frames) {
    const Result<io::BoxTable> found = results->read(frame);
    SIGHTLINE_TRY(found.status());
    const Result<io::BoxTable> truth = labels->read(frame);
    SIGHTLINE_TRY(truth.status());
    SIGHTLINE_TRY(
        prefixed(results->file_of(frame)->native(), evaluation.add_frame(*found, *truth)));
    lacks_scores = lacks_scores || (!found->has_scores && found->size() != 0);
  }
  const std::vector<ClassScore> classes = evaluation.by_class();
  tell_frames(*results, *labels, static_cast<std::int64_t>(frames->size()));
  tell_class_mismatches(classes, arguments.rules);
  if (lacks_scores) tell("note: results without scores count as scoring 1; RESULTS comes first");
  return format_scores(classes, arguments.csv);
}

}  // namespace

ExitCode eval_command(const EvalArguments& arguments) {
  const Result<std::string> report = catch_out_of_memory([&] { return evaluate(arguments); });
  return report.ok() ? print_result(*report) : fail(report.status());
}

}  // namespace sightline::cli
