#include "test/fuzz/nms_case.hpp"

#include <fuzzer/FuzzedDataProvider.h>

#include <array>
#include <cmath>

#include "core/bits.hpp"
#include "test/support/reference_nms.hpp"

namespace sightline::fuzz {
namespace {

constexpr std::int64_t kMostBoxes = 100;
using BoxValues = std::array<float, kBoxFields>;

/// One of 0 to `count` - 1.
int choose(FuzzedDataProvider& bytes, int count) {
  return bytes.ConsumeIntegral<std::uint8_t>() % count;
}

float take_float(FuzzedDataProvider& bytes, float earlier) {
  constexpr float kEdges[] = {0,          -0.F,       1e-45F,   1e-38F, 1e-19F,  1e-7F,
                              1000,       65504,      5.4e6F,   1e19F,  3.4e38F, -3.4e38F,
                              1.5707964F, 3.1415927F, INFINITY, NAN};
  const auto small = [&] { return bytes.ConsumeIntegral<std::int8_t>(); };
  switch (choose(bytes, 8)) {
    case 1:
      return bit_cast<float>(bytes.ConsumeIntegral<std::uint32_t>());
    case 2:
      return bit_cast<float>(bit_cast<std::uint32_t>(earlier) +
                             static_cast<std::uint32_t>(small()));
    case 3:
      return earlier + static_cast<float>(small()) / 16;
    case 4:
      return static_cast<float>(small()) / 4;
    case 5:
      return std::ldexp(earlier, small());
    case 6:
      return kEdges[choose(bytes, std::size(kEdges))];
    default:
      return earlier;
  }
}

double take_double(FuzzedDataProvider& bytes, double usual) {
  switch (choose(bytes, 8)) {
    case 1:
      return bit_cast<double>(bytes.ConsumeIntegral<std::uint64_t>());
    case 2:
      return take_float(bytes, static_cast<float>(usual));
    case 3:
    case 4:
      return choose(bytes, 65) / 64.0;
    default:
      return usual;
  }
}

NmsOptions take_options(FuzzedDataProvider& bytes, bool has_labels) {
  NmsOptions options;
  options.metric = test::kAllMetrics[choose(bytes, std::size(test::kAllMetrics))];
  options.threshold = take_double(bytes, 0.25);
  if (has_labels && bytes.ConsumeBool()) options.class_thresholds[1] = take_double(bytes, 0.5);
  if (choose(bytes, 4) == 1) options.top_k = choose(bytes, kMostBoxes);
  if (choose(bytes, 4) == 1) options.max_keep = choose(bytes, kMostBoxes);
  options.record_suppressors = bytes.ConsumeBool();
  if (options.metric != Metric::kOnSight) return options;
  OnSightOptions& sight = options.on_sight;
  for (double* setting :
       {&sight.sensor_x, &sight.sensor_y, &sight.sector_direction, &sight.sector_width,
        &sight.max_distance, &sight.max_heading_difference}) {
    *setting = take_double(bytes, *setting);
  }
  sight.wrap_heading = bytes.ConsumeBool();
  return options;
}

/// Each box starts from an earlier one, and a few are repeated in a row, to fill vectors and cells.
std::vector<BoxValues> take_boxes(FuzzedDataProvider& bytes) {
  std::vector<BoxValues> boxes;
  while (bytes.remaining_bytes() != 0 && boxes.size() < kMostBoxes) {
    BoxValues box = boxes.empty() ? BoxValues{-10, 2, 0, 4, 2, 1.5F, 0}
                                  : boxes[choose(bytes, static_cast<int>(boxes.size()))];
    for (float& value : box) value = take_float(bytes, value);
    boxes.push_back(box);
    if (choose(bytes, 32) != 1) continue;
    const int field = choose(bytes, kBoxFields);
    const float step = take_float(bytes, box[3]);
    for (int more = choose(bytes, 40); more > 0 && boxes.size() < kMostBoxes; --more) {
      box[field] += step;
      boxes.push_back(box);
    }
  }
  return boxes;
}

}  // namespace

CandidatesView NmsCase::view() const {
  CandidatesView all = candidates.view();
  if (!half_boxes.empty()) all.boxes = BoxesView::from_rows(half_boxes.data(), candidates.size());
  return all;
}

NmsCase make_nms_case(std::string_view input) {
  FuzzedDataProvider bytes(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
  NmsCase made;
  made.variant = bytes.ConsumeIntegral<std::uint8_t>();
  const bool is_half = choose(bytes, 8) == 1;
  const int classes = choose(bytes, 4);
  made.options = take_options(bytes, classes != 0);
  std::array<float, 7> scores{};
  for (float& score : scores) score = take_float(bytes, 0.5F);
  for (BoxValues box : take_boxes(bytes)) {
    for (float& value : box) {
      if (is_half) value = to_float(made.half_boxes.emplace_back(to_float16(value)));
    }
    const auto index = static_cast<int>(made.candidates.size());
    made.candidates.boxes.push_back({box[0], box[1], box[2], box[3], box[4], box[5], box[6]});
    made.candidates.scores.push_back(scores[index % scores.size()]);
    if (classes != 0) made.candidates.labels.push_back(index / 2 % classes);
  }
  if (made.candidates.size() == 0) made.options.class_thresholds.clear();
  return made;
}

}  // namespace sightline::fuzz
