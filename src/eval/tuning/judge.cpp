#include "eval/tuning/judge.hpp"

#include <functional>
#include <memory>
#include <set>
#include <utility>

#include "core/errors.hpp"
#include "eval/pairing.hpp"
#include "eval/protocol.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "sightline/pipeline.hpp"

namespace sightline::io::tuning {
namespace {

template <class Value>
std::function<Result<Value>()> once(std::function<Result<Value>()> read) {
  return [read = std::move(read), known = std::make_shared<std::optional<Result<Value>>>()] {
    if (!*known) known->emplace(read());
    return **known;
  };
}

Result<FrameSet> remembering(Result<FrameSet> set) {
  if (!set.ok()) return set;
  for (auto& [name, entry] : set->frames) {
    if (entry.read) entry.read = once(entry.read);
    if (entry.open)
      entry.open = once<FrameSet>([open = entry.open] { return remembering(open()); });
  }
  return set;
}

Merit merit_of(const Scores& scores, bool f1) {
  Merit merit{f1 ? "mean F1" : scores.headline_name, scores.overall.headline, {}, scores.notes};
  double sum = 0;
  for (const ClassScore& one : scores.classes) {
    if (!one.headline) continue;
    const double figure =
        f1 ? 2 * static_cast<double>(one.matches) / static_cast<double>(one.labels + one.detections)
           : *one.headline;
    merit.classes[class_key(one.name)] = figure;
    sum += figure;
  }
  if (f1 && merit.overall) merit.overall = sum / static_cast<double>(merit.classes.size());
  return merit;
}

}  // namespace

Judge::Judge(const TuningOptions& options, const Samples& samples, const BoxSource& labels)
    : options_(options), samples_(samples), labels_(labels), rules_(options.evaluation) {
  rules_.band_edges.clear();
  rules_.worst_frames = 0;
}

Result<Kept> Judge::run(const std::vector<std::string>& overrides, const Subset& frames) const {
  Result<PipelineConfig> config =
      parse_config(samples_.config_text, overrides, options_.config.native());
  SIGHTLINE_TRY(config.status());
  config->output.frame = OutputFrame::kModel;
  const Result<DetectorFacts> detector = detector_facts(*config);
  SIGHTLINE_TRY(detector.status());
  Result<Pipeline> pipeline = Pipeline::create(*config, Context());
  SIGHTLINE_TRY(pipeline.status());
  Kept kept;
  Detections detections;
  const std::string* sequence = nullptr;
  for (const std::size_t place : frames) {
    const Sample& sample = samples_.frames[place];
    if (sequence != nullptr && *sequence != sample.sequence) pipeline->reset();
    sequence = &sample.sequence;
    const Status status = pipeline->run(sample.candidates.candidates.view(), detections);
    if (!status.ok()) return prefixed("frame " + sample.path(), status);
    kept.emplace(place, SavedBoxes{{detections, sample.candidates.class_names}, *detector});
  }
  return kept;
}

Result<Merit> Judge::score(Kept kept) {
  const Result<ProtocolKind> kind = find_protocol(rules_.protocol);
  SIGHTLINE_TRY(kind.status());
  const Result<Scores> scores =
      kind->evaluate != nullptr ? score_benchmark(std::move(kept)) : score_tables(kept);
  SIGHTLINE_TRY(scores.status());
  return merit_of(*scores, options_.f1);
}

Result<Merit> Judge::try_out(const std::vector<std::string>& overrides, const Subset& frames) {
  Result<Kept> kept = run(overrides, frames);
  SIGHTLINE_TRY(kept.status());
  return score(*std::move(kept));
}

/// Lays the frames out as those of a run's folder are.
Result<Scores> Judge::score_tables(const Kept& kept) {
  if (!label_frames_) {
    Result<FrameSet> opened =
        remembering(open_labels(labels_, options_.candidates, options_.calibration));
    SIGHTLINE_TRY(opened.status());
    label_frames_ = *std::move(opened);
  }
  std::set<std::string> cut_folders;
  for (std::size_t place = 0; place < samples_.frames.size(); ++place) {
    if (kept.count(place) == 0) cut_folders.insert(samples_.frames[place].folder);
  }
  const std::string& source = options_.candidates.native();
  const FrameSet::Kind kind = samples_.frames.size() == 1 && !is_folder(options_.candidates)
                                  ? FrameSet::Kind::kOne
                                  : FrameSet::Kind::kNamed;
  std::map<std::string, FrameSet> folders{{"", {kind, source}}};
  for (const auto& [place, boxes] : kept) {
    const Sample& sample = samples_.frames[place];
    FrameSet& set = folders.try_emplace(sample.folder, FrameSet{kind, source}).first->second;
    // A whole file of many frames also answers for the labelled frames that it does not list.
    if (sample.is_listed && cut_folders.count(sample.folder) == 0) {
      set.kind = FrameSet::Kind::kNumbered;
      set.detector = boxes.detector;
      if (boxes.table.size() == 0) continue;
    }
    set.frames[sample.name] = {source, [own = &boxes] { return *own; },
                               std::pair(sample.sequence, static_cast<std::int64_t>(place))};
  }
  FrameSet& results = folders.at("");
  for (const auto& [name, set] : folders) {
    if (!name.empty()) results.frames[name] = {source, {}, {}, [own = &set] { return *own; }};
  }
  return evaluate_frames(results, *label_frames_, rules_);
}

Result<Scores> Judge::score_benchmark(Kept kept) const {
  BoxSource results = NamedBoxes();
  while (!kept.empty()) {
    Kept::node_type frame = kept.extract(kept.begin());
    std::get_if<NamedBoxes>(&results)->emplace(samples_.frames[frame.key()].path(),
                                               std::move(frame.mapped()));
  }
  return evaluate(results, labels_, rules_, {{}, options_.calibration, {}});
}

}  // namespace sightline::io::tuning
