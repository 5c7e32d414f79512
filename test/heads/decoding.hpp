// One call from options and tensors to what a HeadDecoder gives.
#pragma once

#include <vector>

#include "sightline/head_decoder.hpp"
#include "test/support/head_frames.hpp"
#include "test/support/status_matchers.hpp"

namespace sightline::test {

inline CandidateFilter scores_from(float threshold) {
  CandidateFilter filter;
  filter.score_threshold = threshold;
  return filter;
}

struct Decoded : Candidates {
  DropCounts dropped;

  /// The box, score, label and extras.
  std::vector<float> row(std::int64_t index) const {
    const Box box = boxes[index];
    std::vector<float> values{box.x,   box.y,         box.z,
                              box.dx,  box.dy,        box.dz,
                              box.yaw, scores[index], static_cast<float>(labels[index])};
    for (const Extra& extra : extras) values.push_back(extra.values[index]);
    return values;
  }

  std::vector<std::vector<float>> rows() const {
    std::vector<std::vector<float>> all;
    for (std::int64_t index = 0; index < size(); ++index) all.push_back(row(index));
    return all;
  }

  std::vector<std::int64_t> counts() const {
    return {dropped.invalid_boxes, dropped.low_score_boxes, dropped.beyond_top_k,
            dropped.out_of_range_boxes, dropped.weak_yaw_boxes};
  }
};

template <class Options>
Decoded decode(const Options& options, const HeadTensors& tensors,
               const CandidateFilter& filter = scores_from(0.1F), const Context& context = {}) {
  HeadDecoder decoder = value_of(HeadDecoder::create(options, filter, context));
  Decoded decoded;
  EXPECT_OK(decoder.run(tensors, decoded, decoded.dropped));
  EXPECT_LE(decoded.size(), decoder.max_candidates());
  return decoded;
}

}  // namespace sightline::test
