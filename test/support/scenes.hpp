// Seeded candidate sets, for tests and benchmarks.
#pragma once

#include <cmath>
#include <cstdint>
#include <random>

#include "sightline/boxes.hpp"

namespace sightline::test {

/// Shaped like a detector's output: nine boxes in ten crowd around `objects` road users within
/// ±`extent` metres, and the rest is low-scoring clutter. Labels run from 0 to 3.
inline Candidates detector_scene(int count, int objects, float extent, std::uint64_t seed) {
  constexpr float kSizes[4][3] = {
      {4.3F, 1.8F, 1.6F}, {0.8F, 0.7F, 1.75F}, {1.8F, 0.65F, 1.7F}, {11.0F, 2.8F, 3.3F}};
  std::mt19937_64 random(seed);
  std::discrete_distribution<int> any_label{55, 27, 12, 6};
  std::normal_distribution<float> normal;
  const auto between = [&](float low, float high) {
    return std::uniform_real_distribution<float>(low, high)(random);
  };
  const auto add_object = [&](Candidates& scene, float score) {
    const int label = any_label(random);
    const auto size = [&](int axis) { return kSizes[label][axis] * between(0.87F, 1.15F); };
    scene.push_back({between(-extent, extent), between(-extent, extent), between(-1.3F, -0.3F),
                     size(0), size(1), size(2), between(-3.14F, 3.14F)},
                    score, label);
  };

  Candidates truth;
  for (int object = 0; object < objects; ++object) add_object(truth, between(0.4F, 0.98F));
  Candidates scene;
  while (scene.size() < count) {
    if (between(0, 1) < 0.1F) {
      add_object(scene, between(0.05F, 0.25F));
      continue;
    }
    const auto object = static_cast<int>(random() % objects);
    const float error = std::exponential_distribution<float>()(random);
    Box box = truth.boxes[object];
    for (float* centre : {&box.x, &box.y, &box.z}) *centre += 0.15F * error * normal(random);
    for (float* size : {&box.dx, &box.dy, &box.dz})
      *size *= std::exp(0.03F * error * normal(random));
    box.yaw += 0.04F * error * normal(random) + (between(0, 1) < 0.05F ? 3.14159F : 0);
    scene.push_back(box, truth.scores[object] * std::exp(-0.35F * error) * between(0.9F, 1),
                    truth.labels[object]);
  }
  return scene;
}

}  // namespace sightline::test
