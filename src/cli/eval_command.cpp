#include "cli/eval_command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include "cli/console.hpp"
#include "cli/saved_boxes.hpp"
#include "core/errors.hpp"
#include "io/csv.hpp"
#include "io/frame_stem.hpp"
#include "io/text.hpp"
#include "sightline/io/nuscenes.hpp"
#include "sightline/io/poses.hpp"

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

using VisitFrame = std::function<Status(const std::string& frame, const io::BoxTable& results)>;

/// One file of labels picks its frame out of a folder of results.
Status for_each_file(const Result<SavedBoxes>& results, const SavedBoxes& labels,
                     const VisitFrame& visit) {
  SIGHTLINE_TRY(results.status());
  const SavedBoxes& leading = results->is_folder() && !labels.is_folder() ? labels : *results;
  for (const auto& [frame, file] : leading.files()) {
    const Result<io::BoxTable> table = results->read(frame);
    SIGHTLINE_TRY(table.status());
    SIGHTLINE_TRY(visit(frame, *table));
  }
  return {};
}

/// Likewise out of a submission.
Status for_each_sample(const EvalArguments& arguments, const PipelineConfig& config,
                       const SavedBoxes& labels, const VisitFrame& visit) {
  const Result<io::PoseTable> poses = io::read_poses(*arguments.frame.poses);
  SIGHTLINE_TRY(poses.status());
  return io::for_each_nuscenes_sample(
      arguments.results, *poses, [&](const io::FramePose& row, const io::BoxTable& table) {
        const std::string frame = io::frame_stem(row.frame);
        const bool is_wanted = labels.is_folder() || labels.files().count(frame) != 0;
        if (!is_wanted) return Status();
        const Result<io::BoxTable> moved = in_model_frame(table, config);
        return moved.ok() ? visit(frame, *moved) : moved.status();
      });
}

void tell_frames(const std::set<std::string>& compared, const SavedBoxes& labels) {
  const auto count = static_cast<std::int64_t>(compared.size());
  tell(fmt::format("Compared {}.", counted(count, "frame", "frames")));
  if (!labels.is_folder()) return;
  std::vector<std::string> unused;
  for (const auto& [frame, file] : labels.files()) {
    if (compared.count(frame) == 0) unused.push_back(frame);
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
  const Result<PipelineConfig> config = arguments.frame.load();
  SIGHTLINE_TRY(config.status());
  Notes notes;
  const auto open = [&](const std::filesystem::path& path) {
    return SavedBoxes::open(path, arguments.frame, *config, notes);
  };
  const Result<SavedBoxes> labels = open(arguments.labels);
  SIGHTLINE_TRY(labels.status());
  Evaluation evaluation(arguments.rules);
  std::set<std::string> compared;
  bool lacks_scores = false;
  const auto compare = [&](const std::string& frame, const io::BoxTable& found) {
    const Result<io::BoxTable> truth = labels->read(frame);
    SIGHTLINE_TRY(truth.status());
    compared.insert(frame);
    lacks_scores = lacks_scores || (!found.has_scores && found.size() != 0);
    return prefixed(labels->file_of(frame)->native(), evaluation.add_frame(found, *truth));
  };
  SIGHTLINE_TRY(arguments.frame.poses ? for_each_sample(arguments, *config, *labels, compare)
                                      : for_each_file(open(arguments.results), *labels, compare));
  if (compared.empty()) {
    return invalid_argument("{}: no sample is of a frame that has labels in {}",
                            arguments.results.native(), arguments.labels.native());
  }
  const std::vector<ClassScore> classes = evaluation.by_class();
  tell_frames(compared, *labels);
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
