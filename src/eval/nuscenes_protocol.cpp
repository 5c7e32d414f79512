// The protocol "nuscenes": gathers its samples from a submission or our own tables of results, and
// from the data set's tables or our own of labels.
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "core/errors.hpp"
#include "eval/detector.hpp"
#include "eval/frame_set.hpp"
#include "eval/nuscenes_metric.hpp"
#include "eval/pairing.hpp"
#include "eval/protocol.hpp"
#include "io/boxes/sequence_table.hpp"
#include "io/boxes/table_columns.hpp"
#include "io/datasets/nuscenes_tables.hpp"
#include "io/file.hpp"
#include "io/text.hpp"

namespace sightline::io {
namespace {

namespace fs = std::filesystem;

/// Turns our tables, whose boxes lie around the sensor, into the benchmark's boxes.
class SampleMaker {
 public:
  explicit SampleMaker(const EvaluationOptions& options) {
    for (const auto& [name, target] : options.aliases)
      aliases_[class_key(name)] = class_key(target);
  }

  /// Takes what a submission of the frame would hold.
  Status add_results(const SavedBoxes& frame, const Pose& global_from_sensor,
                     NuScenesSample& sample) {
    return with_table(frame, global_from_sensor, [&](const BoxTable& table, const Pose& pose) {
      lacks_scores_ |= !table.has_scores && table.size() != 0;
      const Extra* attributes = column_named(table.candidates, "attribute");
      for (const std::int64_t row : rows_to_submit(table, /*tracking=*/false, counts_)) {
        const std::string name = class_of(table, row);
        const std::optional<std::uint8_t> kind = nuscenes_class_number(name);
        if (!kind) return unknown_nuscenes_class(name);
        const Result<NuScenesBox> global =
            to_nuscenes({table.candidates.boxes[row], submitted_velocity(table, "vx", row),
                         submitted_velocity(table, "vy", row)},
                        pose);
        SIGHTLINE_TRY(global.status());
        const std::string attribute =
            attributes != nullptr
                ? attribute_in(*attributes, row)
                : std::string(kNuScenesClasses[*kind].attribute_at(global->velocity));
        SIGHTLINE_TRY(add_box(*global, *kind, attribute, sample.results));
        sample.results.back().score = table.candidates.scores[row];
      }
      return Status();
    });
  }

  Status add_labels(const SavedBoxes& frame, NuScenesSample& sample) {
    return with_table(frame, Pose(), [&](const BoxTable& table, const Pose& pose) {
      for (std::int64_t row = 0; row < table.size(); ++row) {
        SIGHTLINE_TRY(add_label(table, row, pose, sample));
      }
      return Status();
    });
  }

  void add_notes(std::vector<Note>& notes) const {
    if (lacks_scores_) notes.push_back(no_scores_note());
    if (counts_.beyond_max_boxes != 0) {
      notes.push_back({"too many boxes",
                       fmt::format("only a sample's {} best results count, which leaves out {}",
                                   kMaxNuScenesBoxes, counts_.beyond_max_boxes)});
    }
    if (counts_.invalid != 0) {
      notes.push_back({"invalid boxes", fmt::format("results that are not finite or have no size "
                                                    "are left out: {}",
                                                    counts_.invalid)});
    }
    if (!other_classes_.empty()) {
      notes.push_back(
          {"other classes", "labels of classes that nuScenes lacks are left out: " +
                                listed({other_classes_.begin(), other_classes_.end()})});
    }
  }

 private:
  template <class Use>
  static Status with_table(const SavedBoxes& frame, const Pose& global_from_sensor,
                           const Use& use) {
    const BoxTable& table = frame.table;
    SIGHTLINE_TRY(check_not_in_world(frame));
    SIGHTLINE_TRY(check_writable(table.candidates));
    if (table.size() != 0 && table.candidates.labels.empty()) {
      return invalid_argument("the boxes have no labels, expected class names");
    }
    Result<Pose> pose = inverse(frame.model_from_sensor());
    if (pose.ok()) pose = compose(global_from_sensor, *pose);
    if (pose.ok()) pose = compose(*pose, {table.candidates.frame.origin});
    return pose.ok() ? use(table, *pose) : pose.status();
  }

  /// A column that is empty throughout is read as numbers.
  static std::string attribute_in(const Extra& column, std::int64_t row) {
    const bool is_empty = column.type != ColumnType::kText && std::isnan(column.number(row));
    return is_empty ? "" : cell_text(column, row);
  }

  static Status add_box(const NuScenesBox& global, std::uint8_t kind, const std::string& attribute,
                        std::vector<GlobalBox>& boxes) {
    const Result<std::uint8_t> number = nuscenes_attribute_number(attribute);
    SIGHTLINE_TRY(number.status());
    GlobalBox& box = boxes.emplace_back();
    box.kind = kind;
    box.attribute = *number;
    return box.set_geometry(global);
  }

  Status add_label(const BoxTable& table, std::int64_t row, const Pose& pose,
                   NuScenesSample& sample) {
    const auto number = [&](std::string_view name) {
      const Extra* column = column_named(table.candidates, name);
      return column == nullptr ? NAN : static_cast<float>(column->number(row));
    };
    const std::string name = class_of(table, row);
    const std::optional<std::uint8_t> kind = nuscenes_class_number(name);
    if (!kind && name != "bicycle_rack") {
      other_classes_.insert(name);
      return {};
    }
    if (!is_finite_row(table.candidates, row)) {
      return invalid_argument("label {} is not finite, expected a box", row);
    }
    const Result<NuScenesBox> global =
        to_nuscenes({table.candidates.boxes[row], number("vx"), number("vy")}, pose);
    SIGHTLINE_TRY(global.status());
    if (!kind) {
      sample.racks.emplace_back(*global);
      return {};
    }
    if (number("points") == 0) return {};
    const Extra* attributes = column_named(table.candidates, "attribute");
    return add_box(*global, *kind, attributes == nullptr ? "" : attribute_in(*attributes, row),
                   sample.labels);
  }

  std::string class_of(const BoxTable& table, std::int64_t row) const {
    const std::string key = class_key(class_name(table.class_names, table.candidates.labels[row]));
    const auto alias = aliases_.find(key);
    return alias == aliases_.end() ? key : alias->second;
  }

  std::map<std::string, std::string> aliases_;
  NuScenesCounts counts_;
  std::set<std::string> other_classes_;
  bool lacks_scores_ = false;
};

/// Scores results against our own tables of labels.
class TablePairs final : public PairScorer {
 public:
  explicit TablePairs(const EvaluationOptions& options) : options_(options), maker_(options) {}

  Status add_frame(const std::string& name, SavedBoxes& results, SavedBoxes& labels) override {
    names_.push_back(name);
    NuScenesSample& sample = samples_.emplace_back();
    SIGHTLINE_TRY(prefixed("results", maker_.add_results(results, Pose(), sample)));
    return prefixed("labels", maker_.add_labels(labels, sample));
  }

  Result<Scores> scores() override {
    Scores all = nuscenes_scores(samples_, names_, options_);
    maker_.add_notes(all.notes);
    return all;
  }

 private:
  const EvaluationOptions& options_;
  SampleMaker maker_;
  std::vector<NuScenesSample> samples_;
  std::vector<std::string> names_;
};

/// A frame of results, which is read when it is needed.
struct LazyFrame {
  std::string source;
  std::function<Result<SavedBoxes>()> read;
};
using LazyFrames = std::map<std::string, LazyFrame>;

/// Adds the set's frames, and those of its folders as "FOLDER/NAME". One that failed in its run has
/// no boxes.
Status list_frames(const FrameSet& set, const std::string& folder, LazyFrames& frames,
                   std::vector<std::string>& failed) {
  std::set<std::string> names = set.failed.names;
  if (set.kind == FrameSet::Kind::kOne) names.clear();
  for (const auto& [name, entry] : set.frames) names.insert(name);
  for (const std::string& name : names) {
    // A folder lists its own failures.
    if (set.frames.count(name) == 0 && name.find('/') != std::string::npos) continue;
    if (set.holds_folder(name)) {
      const Result<FrameSet> inner = set.open(name);
      SIGHTLINE_TRY(inner.status());
      SIGHTLINE_TRY(list_frames(*inner, folder + name + '/', frames, failed));
    } else if (set.has_failed(name)) {
      failed.push_back(folder + name);
      frames[folder + name] = {set.source, [] { return SavedBoxes(); }};
    } else {
      frames[folder + name] = {set.source_of(name), set.frames.at(name).read};
    }
  }
  return {};
}

/// Scores the samples that the results name against the data set's tables.
class DataSetSamples {
 public:
  DataSetSamples(NuScenesTables tables, const EvaluationOptions& options)
      : tables_(std::move(tables)), options_(options) {}

  Result<Scores> of_submission(const fs::path& file) {
    Result<ChosenSamples> chosen = read_nuscenes_results(file);
    SIGHTLINE_TRY(chosen.status());
    SIGHTLINE_TRY(tables_.fill(*chosen).status());
    names_.resize(chosen->samples.size());
    for (const auto& [token, place] : chosen->places) names_[place] = token;
    return finish(*chosen);
  }

  /// Each frame is named by its sample's token or its lidar's file. If none is, a run's folder may
  /// hold a submission, which has the tokens.
  Result<Scores> of_frames(const FrameSet& set) {
    LazyFrames frames;
    std::vector<std::string> failed, sweeps;
    SIGHTLINE_TRY(list_frames(set, "", frames, failed));
    const auto stem_of = [](const std::string& name) { return name.substr(name.rfind('/') + 1); };
    std::set<std::string> stems;
    for (const auto& [name, frame] : frames) {
      if (!tables_.has_sample(stem_of(name))) stems.insert(stem_of(name));
    }
    Result<std::map<std::string, std::string>> of_files = tables_.samples_of_files(stems);
    SIGHTLINE_TRY(of_files.status());
    const fs::path submission = fs::path(set.source) / kSubmissionName;
    if (set.has_files && stems.size() == frames.size() && of_files->empty() &&
        file_bytes(submission).ok()) {
      return of_submission(submission);
    }

    ChosenSamples chosen;
    for (const auto& [name, frame] : frames) {
      const std::string stem = stem_of(name);
      if (stems.count(stem) != 0 && of_files->count(stem) == 0) {
        return invalid_argument(
            "{}: a frame is called {}, expected a sample's token or the name of a LIDAR_TOP file",
            frame.source, excerpt(name));
      }
      const std::string& token = stems.count(stem) != 0 ? of_files->at(stem) : stem;
      if (token.empty()) {
        sweeps.push_back(name);
      } else if (chosen.add(token)) {
        names_.push_back(name);
      } else {
        return invalid_argument("{}: the sample {} has another frame too, expected one",
                                frame.source, excerpt(token));
      }
    }
    if (names_.empty()) return invalid_argument("{}: no frame is a sample", set.source);
    const Result<std::vector<Pose>> poses = tables_.fill(chosen);
    SIGHTLINE_TRY(poses.status());
    SampleMaker maker(options_);
    for (std::size_t place = 0; place < poses->size(); ++place) {
      const LazyFrame& frame = frames.at(names_[place]);
      const Result<SavedBoxes> boxes = frame.read();
      SIGHTLINE_TRY(boxes.status());
      SIGHTLINE_TRY(prefixed(frame.source,
                             maker.add_results(*boxes, (*poses)[place], chosen.samples[place])));
    }
    Scores scores = finish(chosen);
    if (!failed.empty()) {
      scores.notes.push_back({"failed frames", "failed frames count as empty: " + listed(failed)});
    }
    if (!sweeps.empty()) {
      scores.notes.push_back(
          {"sweeps", "sweeps between the samples are left out: " + listed(sweeps)});
    }
    maker.add_notes(scores.notes);
    return scores;
  }

 private:
  Scores finish(const ChosenSamples& chosen) const {
    Scores scores = nuscenes_scores(chosen.samples, names_, options_);
    if (const std::optional<Note> note = tables_.partial_scenes(chosen))
      scores.notes.push_back(*note);
    return scores;
  }

  NuScenesTables tables_;
  const EvaluationOptions& options_;
  std::vector<std::string> names_;
};

Result<Scores> score_samples(const BoxSource& results, const BoxSource& labels,
                             const EvaluationOptions& options, const SavedBoxOptions& files) {
  const auto* root = std::get_if<fs::path>(&labels);
  std::vector<fs::path> folders =
      root != nullptr ? nuscenes_table_folders(*root) : std::vector<fs::path>();
  if (folders.empty()) {
    TablePairs pairs(options);
    return score_pairs(results, labels, files, pairs);
  }
  if (folders.size() > 1) {
    return invalid_argument("{}: it holds several sets of tables, expected one of them such as {}",
                            root->native(), folders.back().native());
  }
  Result<NuScenesTables> tables = NuScenesTables::open(folders[0]);
  SIGHTLINE_TRY(tables.status());
  DataSetSamples samples(*std::move(tables), options);
  const auto* path = std::get_if<fs::path>(&results);
  if (path != nullptr && !is_folder(*path) && format_suffix(*path) == ".json") {
    return samples.of_submission(*path);
  }
  const Result<FrameSet> frames =
      frames_of(results, "results", {files.detector, files.calibration, {}});
  SIGHTLINE_TRY(frames.status());
  return samples.of_frames(*frames);
}

Result<Scores> evaluate_nuscenes(const BoxSource& results, const BoxSource& labels,
                                 const EvaluationOptions& options, const SavedBoxOptions& files) {
  const std::pair<const char*, bool> overrides[] = {{"iou", options.iou.has_value()},
                                                    {"class_ious", !options.class_ious.empty()},
                                                    {"metric", options.metric.has_value()},
                                                    {"any_class", options.any_class}};
  for (const auto& [key, is_given] : overrides) {
    if (is_given) return bad_setting(key, "given", "none, since nuScenes has its own matching");
  }
  Result<Scores> all = score_samples(results, labels, options, files);
  SIGHTLINE_TRY(all.status());
  Scores& scores = *all;
  std::vector<std::string> unlabelled;
  for (const ClassScore& score : scores.classes) {
    if (score.labels == 0) unlabelled.push_back(score.name);
  }
  if (!unlabelled.empty()) {
    scores.notes.push_back({"class without labels",
                            "classes without labels count with an AP of 0 "
                            "and errors of 1: " +
                                listed(unlabelled)});
  }
  return all;
}

std::vector<Figures> nuscenes_rows(const Scores& scores) {
  std::vector<Figures> rows;
  const auto add = [&](const ClassScore& score) {
    rows.push_back({{"class", score.name},
                    {"labels", std::optional(score.labels)},
                    {"detections", std::optional(score.detections)},
                    {"ap", score.average_precision}});
    // The headings must outlive the scores.
    for (const std::string_view name :
         {"ap_0.5", "ap_1", "ap_2", "ap_4", "ate", "ase", "aoe", "ave", "aae", "nds"}) {
      std::optional<double> value;
      for (const NamedFigure& figure : score.figures) {
        if (figure.name == name) value = figure.value;
      }
      rows.back().emplace_back(name, value);
    }
  };
  for (const ClassScore& score : scores.classes) add(score);
  add(scores.overall);
  return rows;
}

}  // namespace

ProtocolKind nuscenes_protocol() { return {"nuscenes", "NDS", nuscenes_rows, evaluate_nuscenes}; }

}  // namespace sightline::io
