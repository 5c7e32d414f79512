// NMS on your own arrays, which are read where they lie.
#include "sightline/nms.hpp"

#include <cstdint>
#include <iostream>
#include <vector>

namespace sl = sightline;

sl::Status run() {
  // Metres and radians: x, y, z of the centre; length, width, height; yaw.
  const std::vector<float> rows{
      10.3F, 0.1F, -1, 4.1F, 1.8F, 1.5F, 0.1F,  // A car,
      10.0F, 0.0F, -1, 4.0F, 1.8F, 1.5F, 0.0F,  // the same car with a better score,
      10.0F, 2.5F, -1, 4.4F, 1.9F, 1.6F, 0.0F,  // one in the next lane,
      11.0F, 1.0F, -1, 1.8F, 0.6F, 1.7F, 0.0F,  // and a cyclist whose box cuts into the first.
  };
  const std::vector<float> scores{0.7F, 0.9F, 0.6F, 0.8F};
  const std::vector<std::int32_t> labels{0, 0, 0, 1};
  const auto count = static_cast<std::int64_t>(scores.size());

  // Once, at start-up.
  sl::NmsOptions options;
  options.metric = sl::Metric::kIouBev;
  options.threshold = 0.01;
  auto nms = sl::Nms::create(options);
  if (!nms.ok()) return nms.status();
  sl::NmsResult result;

  // For each frame. Reuse both objects: they keep their memory. With labels, only boxes of one
  // class suppress each other.
  const auto boxes = sl::BoxesView::from_rows(rows.data(), count);  // from_fields takes [7, N].
  sl::Status status = nms->run({boxes, scores.data(), labels.data()}, result);
  if (!status.ok()) return status;

  for (const std::int64_t index : result.kept) {
    std::cout << "kept box " << index << ", score " << scores[index] << '\n';
  }
  std::cout << "suppressed: " << result.suppressed << '\n';
  return {};
}

int main() {
  const sl::Status status = run();
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
