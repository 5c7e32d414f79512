#include "cli/frame_picture.hpp"

#include <algorithm>

#include "cli/console.hpp"
#include "core/errors.hpp"
#include "pipeline/learned_head.hpp"
#include "sightline/io/picture.hpp"

namespace sightline::cli {
namespace {

/// The candidates that reached NMS and were not kept. All `decoded` ones have passed the filter.
Candidates suppressed_candidates(const Pipeline& pipeline, const Detections& detections,
                                 bool decoded) {
  const Candidates& all = pipeline.candidates();
  std::vector<bool> kept(all.size());
  for (const std::int64_t index : detections.candidate_indices) kept[index] = true;
  const HeadConfig& head = pipeline.config().head;
  Candidates others;
  for (std::int64_t i = 0; i < all.size(); ++i) {
    if (!kept[i] && (decoded || all.scores[i] >= head.score_threshold)) {
      others.push_back(all.boxes[i], all.scores[i], all.labels[i]);
    }
  }
  return others;
}

/// Numbers the labels as the palette does, if it has all their names.
void use_palette(const std::vector<std::string>& palette, io::Scene& scene) {
  std::vector<std::int32_t> places;
  for (const std::string& name : scene.class_names) {
    const auto found = std::find(palette.begin(), palette.end(), name);
    if (found == palette.end()) return;
    places.push_back(static_cast<std::int32_t>(found - palette.begin()));
  }
  if (places.empty()) return;
  for (Candidates* boxes : {&scene.boxes, &scene.suppressed}) {
    for (std::int32_t& label : boxes->labels) label = places[label];
  }
  scene.class_names = palette;
}

}  // namespace

Status write_picture(const RunPlan& plan, const Job& job, const FrameResult& result) {
  const Detections& detections = result.detections;
  io::Scene scene;
  scene.title = job.name();
  scene.subtitle = fmt::format("{} kept of {}  ·  {}", counted(detections.size(), "box", "boxes"),
                               counted(detections.candidate_count, "candidate", "candidates"),
                               plan.arguments.config.filename().native());
  if (job.holds(InputKind::kCloud)) {
    scene.subtitle = counted(result.points, "point", "points") + "  ·  " + scene.subtitle;
    scene.points = result.pipeline.prepared().points;  // In the frame of the boxes.
  }
  scene.boxes = {detections.boxes, detections.scores, detections.labels, {}};
  const bool decoded = is_learned(plan.config.head.type) && !job.holds(InputKind::kBoxTable);
  scene.suppressed = suppressed_candidates(result.pipeline, detections, decoded);
  scene.class_names = result.class_names;
  use_palette(plan.palette, scene);
  const Result<io::Image> image = io::draw_top_down(scene);
  if (!image.ok()) return prefixed(job.picture.native(), image.status());
  return io::write_png(job.picture, *image);
}

}  // namespace sightline::cli
