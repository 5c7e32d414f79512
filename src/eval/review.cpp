// Goes through the clouds, pairs each with its saved boxes, and draws or records the scene.
#include "sightline/io/review.hpp"

#include <algorithm>
#include <set>
#include <system_error>
#include <utility>

#include "batch/job_list.hpp"
#include "batch/motion.hpp"
#include "batch/record.hpp"
#include "batch/rig.hpp"
#include "core/errors.hpp"
#include "eval/cloud_sequence.hpp"
#include "eval/scene_maker.hpp"
#include "io/file.hpp"
#include "sightline/io/files.hpp"

namespace sightline::io {
namespace {

namespace fs = std::filesystem;

bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return exists(symlink_status(path, ignored));
}

/// One sequence, and what is saved of it.
struct SavedSequence {
  const CloudSequence& clouds;
  SequenceBoxes results;
  std::optional<SequenceBoxes> labels;
  std::optional<SequenceBoxes> candidates;
};

struct ViewedCloud {
  std::string name;
  /// The file or the bag.
  fs::path source;
  std::string title;
  Result<Frame> frame;
};

class Review {
 public:
  Review(const ReviewOptions& options, const ReviewHooks& hooks, const PipelineConfig& config)
      : options_(options),
        hooks_(hooks),
        config_(config),
        scenes_(options, config),
        preview_(config),
        is_lone_(!holds_many_clouds(options.clouds)) {}

  Result<BatchResult> run() {
    const Result<std::vector<CloudSequence>> sequences = find_cloud_sequences(options_.clouds);
    SIGHTLINE_TRY(sequences.status());
    SIGHTLINE_TRY(open_outputs(sequences->front()));
    progress_.inputs = static_cast<std::int64_t>(sequences->size());
    progress_.has_bags = !is_lone_;
    if (hooks_.progress) hooks_.progress(progress_);
    for (const CloudSequence& sequence : *sequences) {
      if (!should_stop()) SIGHTLINE_TRY(show_sequence(sequence));
      ++progress_.ended;
    }
    if (!left_out_.empty())
      note({"left out", "clouds without results are left out: " + listed(left_out_)});
    if (result_.frames == 0) {
      return invalid_argument("{}: no cloud could be shown with the boxes in {}",
                              options_.clouds.native(), options_.results.native());
    }
    if (recorder_ && options_.recording) {
      SIGHTLINE_TRY(check_recording(*options_.recording));
      SIGHTLINE_TRY(prefixed(options_.recording->native(), recorder_->finish()));
    }
    result_.summary = summary();
    return result_;
  }

 private:
  Status check_recording(const fs::path& file) const {
    if (options_.overwrite || !is_taken(file)) return {};
    return invalid_argument("{}: the file is there; name another, or replace it with --overwrite",
                            file.native());
  }

  Status open_outputs(const CloudSequence& first) {
    pictures_ = options_.out;
    if (!options_.recording) {
      const std::string name =
          first.is_nested ? batch::resolved(options_.clouds).filename().native() : first.name;
      if (!pictures_) pictures_ = name + (is_lone_ ? ".png" : "-pictures");
      return {};
    }
    SIGHTLINE_TRY(check_recording(*options_.recording));
    if (!hooks_.open_recorder) {
      return failure(StatusCode::kUnsupported,
                     "--rerun needs the `sightline` command of the Python package: pip install "
                     "'sightline3d[rerun]'");
    }
    Result<std::unique_ptr<Recorder>> recorder = hooks_.open_recorder(*options_.recording);
    SIGHTLINE_TRY(prefixed(options_.recording->native(), recorder.status()));
    recorder_ = *std::move(recorder);
    return {};
  }

  Result<SavedSequence> open_saved(const CloudSequence& clouds) {
    Result<SequenceBoxes> results = SequenceBoxes::open(options_.results, clouds, options_.files);
    SIGHTLINE_TRY(results.status());
    SavedSequence saved{clouds, *std::move(results), std::nullopt, std::nullopt};
    if (options_.labels) {
      Result<SequenceBoxes> labels =
          SequenceBoxes::open(*options_.labels, clouds, {{}, options_.files.calibration, {}});
      SIGHTLINE_TRY(labels.status());
      saved.labels = *std::move(labels);
    }
    const fs::path& own = saved.results.path();
    fs::path candidates = folder_of_frames(own) / batch::kCandidatesFolder;
    if (!is_folder(own) && !options_.files.poses) candidates /= frame_stem(own) + ".csv";
    // Only a run's own are known to belong to the results.
    if (!is_taken(candidates) || !RunFolder::of(folder_of_frames(own))) return saved;
    Result<SequenceBoxes> found = SequenceBoxes::open(candidates, clouds, {});
    note_unsuppressed(found.status());
    if (found.ok()) saved.candidates = *std::move(found);
    return saved;
  }

  Status show_sequence(const CloudSequence& clouds) {
    if (clouds.needs_own_part && !SequenceBoxes::own_part(options_.results, clouds)) {
      left_out_.push_back(clouds.path.filename());
      return {};
    }
    const Result<SavedSequence> saved = open_saved(clouds);
    if (!saved.ok()) return clouds.is_nested ? tolerate(saved.status()) : saved.status();
    scenes_.start_sequence();
    return clouds.kind == CloudSequence::Kind::kBag ? show_bag(*saved) : show_files(*saved);
  }

  Status show_files(const SavedSequence& saved) {
    std::vector<fs::path> files;
    for (const fs::path& file : saved.clouds.files) {
      if (saved.results.has(frame_stem(file))) {
        files.push_back(file);
      } else {
        left_out_.push_back(file.filename());
      }
    }
    const auto place = [&](const fs::path& file) {
      return saved.results.place_of(frame_stem(file));
    };
    std::stable_sort(files.begin(), files.end(),
                     [&](const fs::path& a, const fs::path& b) { return place(a) < place(b); });
    for (const fs::path& file : files)
      SIGHTLINE_TRY(picture_path(saved.clouds, frame_stem(file), file).status());
    CloudOptions reading = cloud_options(config_.input);
    reading.decoder = hooks_.decode_cloud;
    std::string sequence;
    for (std::size_t index = 0; index < files.size() && !should_stop(); ++index) {
      const fs::path& file = files[index];
      if (const auto own = place(file); own && std::exchange(sequence, own->first) != own->first) {
        scenes_.start_sequence();
      }
      const Result<PointCloud> cloud = read_cloud(file, reading);
      SIGHTLINE_TRY(show(saved, {frame_stem(file), file, file.filename(),
                                 cloud.ok() ? shown(Frame(cloud->view()), {}) : cloud.status()}));
      advance(saved.clouds, static_cast<double>(index + 1) / static_cast<double>(files.size()));
    }
    return {};
  }

  Result<std::unique_ptr<FrameSource>> open_bag(const fs::path& bag) const {
    const Result<SourceOpener> opener = batch::load_bag_reader(hooks_);
    SIGHTLINE_TRY(opener.status());
    PipelineConfig one_scan = config_;
    one_scan.preprocess.past_sweeps = 0;
    const Result<SourceRequest> request = batch::request_for(bag, one_scan, options_.bags);
    SIGHTLINE_TRY(request.status());
    return (*opener)(*request);
  }

  /// With the points of all its sensors, where the run had them.
  Result<Frame> shown(const Frame& frame, const std::vector<Scan>& scans) {
    const Result<PointsView> points = preview_.points_of(frame, scans);
    SIGHTLINE_TRY(points.status());
    return Frame(*points, frame);
  }

  Result<Frame> shown_of_bag(SourceFrame& frame, const std::string& title) {
    SIGHTLINE_TRY(prefixed(title, frame.status));
    batch::apply_motion(frame.motion, frame, frame.scans);
    Result<Frame> merged = shown(frame, frame.scans);
    SIGHTLINE_TRY(prefixed(title, merged.status()));
    return merged;
  }

  Status show_bag(const SavedSequence& saved) {
    const fs::path& bag = saved.clouds.path;
    const Result<std::map<std::string, std::string>> times = read_bag_times(saved.results.path());
    if (!times.ok()) return tolerate(times.status());
    const Result<std::unique_ptr<FrameSource>> source = open_bag(bag);
    if (!source.ok()) return tolerate(prefixed(bag.native(), source.status()));
    std::string sensor;
    for (std::int64_t number = 0; !should_stop(); ++number) {
      Result<std::optional<SourceFrame>> next = (*source)->next();
      if (!next.ok()) return tolerate(prefixed(bag.native(), next.status()));
      // The run has told of them.
      SIGHTLINE_TRY((*source)->take_unused().status());
      std::optional<SourceFrame>& frame = *next;
      if (!frame) break;
      const std::string name = name_of_number(number);
      const std::string title = fmt::format("{}, frame {}", saved.clouds.name, number);
      const std::string time = fmt::format(
          "{}\t{}", frame->stamp_ns ? std::to_string(*frame->stamp_ns) : "", frame->log_time_ns);
      if (const auto ran = times->find(name); ran != times->end() && ran->second != time) {
        return tolerate(invalid_argument(
            "{}: frame {} has another time than in {}, expected the bag and the --topic of that "
            "run",
            bag.native(), number, (saved.results.path() / batch::kIndexName).native()));
      }
      if (!saved.results.has(name)) {
        left_out_.push_back(title);
        continue;
      }
      const std::string id = batch::plain_frame_id(*frame);
      if (frame->status.ok() && std::exchange(sensor, id) != id) scenes_.start_sequence();
      SIGHTLINE_TRY(show(saved, {name, bag, title, shown_of_bag(*frame, title)}));
      advance(saved.clouds, static_cast<double>(number + 1) /
                                static_cast<double>(std::max((*source)->size(), number + 1)));
    }
    return {};
  }

  Result<SavedBoxes> read_noting(const SequenceBoxes& saved, const std::string& frame) {
    Result<SavedBoxes> boxes = saved.read(frame);
    if (!boxes.ok()) return boxes;
    for (const Note& lost : reading_notes(boxes->table))
      note({lost.topic, saved.path().native() + ": " + lost.text});
    return boxes;
  }

  Result<Scene> scene_of(const SavedSequence& saved, const ViewedCloud& cloud) {
    SIGHTLINE_TRY(cloud.frame.status());
    Result<SavedBoxes> results = read_noting(saved.results, cloud.name);
    SIGHTLINE_TRY(results.status());
    std::optional<SavedBoxes> labels;
    if (saved.labels) {
      Result<SavedBoxes> truth = read_noting(*saved.labels, cloud.name);
      SIGHTLINE_TRY(truth.status());
      labels = *std::move(truth);
    }
    Result<Scene> scene =
        scenes_.make(*std::move(results), std::move(labels), cloud.frame->world_from_sensor);
    SIGHTLINE_TRY(prefixed(cloud.title, scene.status()));
    if (saved.candidates) {
      const Result<SavedBoxes> candidates = saved.candidates->read(cloud.name);
      note_unsuppressed(candidates.ok() ? scenes_.add_suppressed(candidates->table, *scene)
                                        : candidates.status());
    }
    scene->points = cloud.frame->points;
    scene->title = cloud.title;
    scene->subtitle =
        fmt::format("{}  ·  {} from {}", counted(scene->points.count, "point", "points"),
                    counted(scene->boxes.size(), "box", "boxes"), options_.results.native());
    if (saved.labels) scene->subtitle += fmt::format("  ·  {} labelled", scene->labelled.size());
    return scene;
  }

  /// Empty if no pictures are drawn. Fails if the file is the user's.
  Result<fs::path> picture_path(const CloudSequence& clouds, const std::string& frame,
                                const fs::path& source) const {
    if (!pictures_) return fs::path();
    const fs::path folder = clouds.is_nested ? *pictures_ / clouds.name : *pictures_;
    const fs::path file = is_lone_ ? folder : folder / (frame + ".png");
    if (options_.overwrite || !is_taken(file) || is_own_picture(file, source)) return file;
    return invalid_argument(
        "{}: the file is there, and is not one that `view` drew of {}; name another with --out, or "
        "replace it with --overwrite",
        file.native(), source.native());
  }

  Status draw(const Scene& scene, const fs::path& file, const fs::path& source) const {
    const Result<Image> image = draw_top_down(scene);
    SIGHTLINE_TRY(prefixed(file.native(), image.status()));
    std::error_code ignored;  // Writing tells the cause.
    if (!is_lone_) fs::create_directories(file.parent_path(), ignored);
    return write_png(file, *image, source);
  }

  Status record(const Scene& scene, const ViewedCloud& cloud) const {
    Result<std::vector<Layer>> layers = layers_of(scene);
    SIGHTLINE_TRY(layers.status());
    std::string text = scene.title + "  ·  " + scene.subtitle;
    if (scene.mistakes) {
      text += fmt::format("  ·  {} false, {} missed", scene.mistakes->false_boxes.size(),
                          scene.mistakes->missed_labels.size());
    }
    const std::optional<std::int64_t>& stamp = cloud.frame->stamp_ns;
    return recorder_->add({text, stamp ? stamp : scene.boxes.frame.stamp_ns, *std::move(layers)});
  }

  Status show(const SavedSequence& saved, const ViewedCloud& cloud) {
    const Result<fs::path> picture = picture_path(saved.clouds, cloud.name, cloud.source);
    SIGHTLINE_TRY(picture.status());
    const Result<Scene> scene = scene_of(saved, cloud);
    if (!scene.ok()) return tolerate(scene.status());
    if (!picture->empty()) SIGHTLINE_TRY(draw(*scene, *picture, cloud.source));
    if (options_.recording)
      SIGHTLINE_TRY(prefixed(options_.recording->native(), record(*scene, cloud)));
    ++result_.frames;
    if (const std::optional<SceneMistakes>& mistakes = scene->mistakes) {
      false_boxes_ += static_cast<std::int64_t>(mistakes->false_boxes.size());
      missed_labels_ += static_cast<std::int64_t>(mistakes->missed_labels.size());
    }
    return {};
  }

  /// Among many clouds, an input's failure is told and the work goes on. A missing
  /// calibration would only fail again.
  Status tolerate(const Status& status) {
    if (is_lone_ || status.key() == "calib") return status;
    ++result_.failures;
    if (hooks_.message) hooks_.message(Severity::kError, status.message());
    return {};
  }

  void note(const Note& news) {
    if (topics_.insert(news.topic).second && hooks_.message)
      hooks_.message(Severity::kNote, news.text);
  }

  void note_unsuppressed(const Status& status) {
    if (!status.ok())
      note({"candidates", "suppressed candidates are not shown: " + status.message()});
  }

  bool should_stop() {
    result_.stopped = hooks_.stop != nullptr && hooks_.stop->load();
    return result_.stopped;
  }

  void advance(const CloudSequence& clouds, double share) {
    progress_.frames = result_.frames;
    progress_.share =
        (static_cast<double>(progress_.ended) + share) / static_cast<double>(progress_.inputs);
    progress_.name = clouds.name;
    BatchProgress now = progress_;
    if (share >= 1) ++now.ended;
    if (hooks_.progress) hooks_.progress(now);
  }

  std::string summary() const {
    std::string text = result_.stopped ? "Stopped early. Wrote " : "Wrote ";
    if (!is_lone_) text += counted(result_.frames, "frame", "frames") + " to ";
    if (pictures_) text += pictures_->native() + (options_.recording ? " and " : "");
    if (options_.recording) text += options_.recording->native();
    if (options_.labels) {
      text += fmt::format(", with {} and {}", counted(false_boxes_, "false box", "false boxes"),
                          counted(missed_labels_, "miss", "misses"));
    }
    return result_.failures == 0 ? text : text + fmt::format("; {} failed", result_.failures);
  }

  const ReviewOptions& options_;
  const ReviewHooks& hooks_;
  const PipelineConfig& config_;
  SceneMaker scenes_;
  batch::ScanPreview preview_;
  bool is_lone_;
  std::optional<fs::path> pictures_;
  std::unique_ptr<Recorder> recorder_;
  BatchProgress progress_;
  BatchResult result_;
  std::int64_t false_boxes_ = 0;
  std::int64_t missed_labels_ = 0;
  std::vector<std::string> left_out_;
  std::set<std::string> topics_;
};

Result<PipelineConfig> reviewed_config(const ReviewOptions& options) {
  if (options.config) return *options.config;
  const std::optional<RunFolder> run = RunFolder::of(folder_of_frames(options.results));
  return run ? load_config(run->config()) : PipelineConfig();
}

/// Bags are read as the run read them, unless the options say otherwise.
Status add_bag_options(ReviewOptions& options, PipelineConfig& config) {
  if (const std::optional<RunFolder> run = RunFolder::of(folder_of_frames(options.results))) {
    const Result<batch::Record> record = batch::read_record(run->root);
    SIGHTLINE_TRY(record.status());
    options.bags = batch::with_stored_options(options.bags, record->settings);
  }
  Result<std::vector<SensorConfig>> sensors =
      batch::sensors_with_topics(config.sensors, options.bags);
  SIGHTLINE_TRY(sensors.status());
  config.sensors = *std::move(sensors);
  return {};
}

}  // namespace

bool holds_many_clouds(const fs::path& path) { return is_folder(path) || batch::is_bag(path); }

Result<BatchResult> review(const ReviewOptions& options, const ReviewHooks& hooks) {
  return catch_out_of_memory([&]() -> Result<BatchResult> {
    SIGHTLINE_TRY(validate(options.matching));
    Result<PipelineConfig> config = reviewed_config(options);
    SIGHTLINE_TRY(config.status());
    ReviewOptions filled = options;
    if (options.config) {
      const Result<DetectorFacts> detector = detector_facts(*config);
      SIGHTLINE_TRY(detector.status());
      filled.files.detector = *detector;
    }
    SIGHTLINE_TRY(add_bag_options(filled, *config));
    return Review(filled, hooks, *config).run();
  });
}

}  // namespace sightline::io
