// Embeds the Pipeline: a cloud in, boxes out. From the repository's root:
//
//     build/bin/01_embed_pipeline [CLOUD.bin]
#include <cstdio>

#include "sightline/io/cloud.hpp"
#include "sightline/io/simulated_scan.hpp"
#include "sightline/pipeline.hpp"

namespace {

int fail(const sightline::Status& status) {
  std::fprintf(stderr, "%s\n", status.message().c_str());
  return 1;
}

int detect(const sightline::PointsView& points) {
  // Once, at start-up. A PipelineConfig can also be filled in by hand.
  const auto config = sightline::load_config("configs/geometric.yaml");
  if (!config.ok()) return fail(config.status());
  auto pipeline = sightline::Pipeline::create(*config);
  if (!pipeline.ok()) return fail(pipeline.status());
  sightline::Detections detections;

  // For each frame. Reuse both objects: they keep their memory.
  const sightline::Status status = pipeline->run(points, detections);
  if (!status.ok()) return fail(status);

  for (std::int64_t i = 0; i < detections.size(); ++i) {
    const sightline::Box box = detections.boxes[i];
    std::printf("%-10s score %.2f at (%6.1f, %6.1f) m, %.1f x %.1f x %.1f m, yaw %5.2f\n",
                config->classes[detections.labels[i]].c_str(), detections.scores[i], box.x, box.y,
                box.dx, box.dy, box.dz, box.yaw);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return detect(sightline::io::simulate_street_scan().view());

  // A driver's own buffer goes in without a copy too: see PointsView::from_records.
  const auto cloud = sightline::io::read_cloud(argv[1]);
  return cloud.ok() ? detect(cloud->view()) : fail(cloud.status());
}
