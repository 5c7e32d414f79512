// From an inference engine's output buffers to boxes.
//
//     05_head_tensors configs/pointpillars_kitti.yaml
#include <cstdio>
#include <vector>

#include "sightline/pipeline.hpp"

namespace {

constexpr std::int64_t kRows = 248;
constexpr std::int64_t kColumns = 216;

/// Stands in for the buffers that TensorRT or ONNX Runtime would fill: two anchors see one car.
struct Engine {
  std::vector<float> scores = std::vector<float>(kRows * kColumns * 18, -9);
  std::vector<float> boxes = std::vector<float>(kRows * kColumns * 42);
  std::vector<float> directions = std::vector<float>(kRows * kColumns * 12);

  void infer() {
    const std::int64_t cell = 130 * kColumns + 60;
    scores[cell * 18] = 2;
    scores[(cell + 1) * 18] = 1;
  }
};

sightline::Status run(const char* config_path) {
  const auto config = sightline::load_config(config_path);
  if (!config.ok()) return config.status();
  auto pipeline = sightline::Pipeline::create(*config);
  if (!pipeline.ok()) return pipeline.status();
  auto detections = pipeline->make_detections();
  if (!detections.ok()) return detections.status();

  // Bind the buffers once. Each frame after that allocates nothing.
  Engine engine;
  const sightline::HeadTensors tensors{
      {"cls_preds", {engine.scores.data(), {1, kRows, kColumns, 18}}},
      {"box_preds", {engine.boxes.data(), {1, kRows, kColumns, 42}}},
      {"dir_cls_preds", {engine.directions.data(), {1, kRows, kColumns, 12}}}};

  engine.infer();
  sightline::Status status = pipeline->run(tensors, *detections);
  for (std::int64_t index = 0; index < detections->size(); ++index) {
    const sightline::Box box = detections->boxes[index];
    std::printf("%s at (%.2f, %.2f), score %.2f\n",
                config->classes[detections->labels[index]].c_str(), box.x, box.y,
                detections->scores[index]);
  }
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  const sightline::Status status = run(argc > 1 ? argv[1] : "configs/pointpillars_kitti.yaml");
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.message().c_str());
  return status.ok() ? 0 : 1;
}
