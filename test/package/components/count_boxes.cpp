// Prints how many boxes the core library alone finds in the .bin cloud on standard input.
#include <array>
#include <iostream>
#include <vector>

#include "sightline/pipeline.hpp"

int main() {
  std::vector<float> values;
  for (std::array<float, 4> point{};
       std::cin.read(reinterpret_cast<char*>(&point), sizeof(point));) {
    values.insert(values.end(), point.begin(), point.end());
  }
  const auto points = sightline::PointsView::from_floats(
      values.data(), static_cast<std::int64_t>(values.size() / 4), 4);

  const auto config = sightline::load_config(CONFIGS "/geometric.yaml");
  if (!config.ok()) return 1;
  auto pipeline = sightline::Pipeline::create(*config);
  sightline::Detections detections;
  if (!pipeline.ok() || !pipeline->run(points, detections).ok()) return 1;
  std::cout << detections.size() << '\n';
}
