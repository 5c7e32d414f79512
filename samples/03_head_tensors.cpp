// From an inference engine's output buffers to boxes.
//
//     03_head_tensors configs/pointpillars_kitti.yaml
#include <cstdint>
#include <cstdio>
#include <vector>

#include "sightline/pipeline.hpp"

namespace sl = sightline;

constexpr std::int64_t kRows = 248;
constexpr std::int64_t kColumns = 216;
constexpr std::int64_t kAnchors = 6;  // In each cell: three sizes, each in two rotations.
constexpr std::int64_t kClasses = 3;

/// Stands in for TensorRT or ONNX Runtime, and the buffers that they fill.
struct Engine {
  static constexpr std::int64_t kAllAnchors = kRows * kColumns * kAnchors;
  std::vector<float> logits = std::vector<float>(kAllAnchors * kClasses, -9);
  std::vector<float> residuals = std::vector<float>(kAllAnchors * 7);
  std::vector<float> directions = std::vector<float>(kAllAnchors * 2);

  float& logit(int row, int column, int anchor, int label) {
    return logits[((row * kColumns + column) * kAnchors + anchor) * kClasses + label];
  }

  void infer() {
    logit(130, 60, 0, 0) = 2;  // Two neighbouring anchors see one car,
    logit(130, 61, 0, 0) = 1;
    logit(110, 30, 2, 1) = 0;  // and a third sees a pedestrian.
  }
};

sl::Status run(const char* config_path) {
  // Once, at start-up. The config says what the tensors are called and how they encode boxes.
  const auto config = sl::load_config(config_path);
  if (!config.ok()) return config.status();
  auto pipeline = sl::Pipeline::create(*config);
  if (!pipeline.ok()) return pipeline.status();
  auto detections = pipeline->make_detections();
  if (!detections.ok()) return detections.status();

  Engine engine;
  const sl::HeadTensors tensors{
      {"cls_preds", {engine.logits.data(), {1, kRows, kColumns, kAnchors * kClasses}}},
      {"box_preds", {engine.residuals.data(), {1, kRows, kColumns, kAnchors * 7}}},
      {"dir_cls_preds", {engine.directions.data(), {1, kRows, kColumns, kAnchors * 2}}}};

  // For each frame: score filter, decoding and NMS, with no allocation.
  engine.infer();
  sl::Status status = pipeline->run(tensors, *detections);
  if (!status.ok()) return status;

  for (std::int64_t index = 0; index < detections->size(); ++index) {
    const sl::Box box = detections->boxes[index];
    std::printf("%s at (%.2f, %.2f) m, score %.2f\n",
                config->classes[detections->labels[index]].c_str(), box.x, box.y,
                detections->scores[index]);
  }
  return {};
}

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s pointpillars_kitti.yaml\n", argv[0]);
    return 2;
  }
  const sl::Status status = run(argv[1]);
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.message().c_str());
  return status.ok() ? 0 : 1;
}
