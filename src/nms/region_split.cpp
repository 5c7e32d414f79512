#include "nms/region_split.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/common/reach.hpp"
#include "nms/score_order.hpp"

namespace sightline {
namespace {

constexpr std::int32_t kBoxesPerRegion = 8000;
constexpr std::int32_t kPageLength = 256;
/// How many boxes are staged at a time, and how many a layout is planned from.
constexpr std::int32_t kChunk = 1024;

std::int64_t most_regions(std::int64_t boxes) { return boxes / kBoxesPerRegion + 1; }
/// With more guests than boxes, splitting no longer pays.
std::int64_t most_pages(std::int64_t boxes) {
  return 2 * boxes / kPageLength + most_regions(boxes);
}

float squared_diagonal(const Box& box) { return box.dx * box.dx + box.dy * box.dy; }

/// Equal strips along one axis; the outer two have no end.
struct Strips {
  float start = 0, per_metre = 0;
  int count = 1;

  /// Never falls as the coordinate rises, so rounding cannot hide a guest.
  int of(float coordinate) const {
    const float strip = (coordinate - start) * per_metre;
    return static_cast<int>(std::min(std::max(0.0F, strip), static_cast<float>(count - 1)));
  }
};

}  // namespace

struct RegionSplit::Layout {
  Layout(const PairRule& rule, const BoxesView& boxes, StagedBoxes& staged);

  Strips x, y;
  float largest_squared_diagonal = 0;
  /// How far the partners of a box that is no larger than that can be.
  float halo = 0;
};

/// From boxes spread over the input. A poor layout costs time, and never changes a result.
RegionSplit::Layout::Layout(const PairRule& rule, const BoxesView& boxes, StagedBoxes& staged) {
  std::int32_t picks[kChunk];
  for (std::int32_t pick = 0; pick < kChunk; ++pick) {
    picks[pick] = static_cast<std::int32_t>(pick * boxes.count / kChunk);
  }
  staged.stage(rule.metric, boxes, {}, picks, kChunk);
  staged.remove_invalid(picks);
  const BoxColumns& sample = staged.columns();
  if (sample.count == 0) return;
  const auto quantile = [&](float share, auto measure) {
    float values[kChunk] = {};
    for (std::int32_t i = 0; i < sample.count; ++i) values[i] = measure(sample.box(i));
    float* const wanted = values + static_cast<int>(share * static_cast<float>(sample.count - 1));
    std::nth_element(values, wanted, values + sample.count);
    return *wanted;
  };

  const auto [lowest, highest] = rule.threshold_range();
  largest_squared_diagonal = 1.6F * quantile(0.997F, squared_diagonal) + 1e-30F;
  const float diagonal = std::sqrt(largest_squared_diagonal) * (1 + kReachSlack);
  halo = !is_iou(rule.metric) ? centre_reach(rule, highest)
         : is_high(lowest)    ? diagonal / 2 * centre_fraction(lowest)
                              : diagonal;

  const auto x_of = [](const Box& box) { return box.x; };
  const auto y_of = [](const Box& box) { return box.y; };
  const float left = quantile(0.01F, x_of);
  const float bottom = quantile(0.01F, y_of);
  const double width = double{quantile(0.99F, x_of)} - left;
  const double height = double{quantile(0.99F, y_of)} - bottom;
  const auto regions = static_cast<int>(most_regions(boxes.count));
  const double side = std::max(std::sqrt(width * height / regions), 8.0 * halo);
  const auto divide = [side](float start, double length, int most) -> Strips {
    const auto count = static_cast<int>(std::min<double>(length / side, most));
    return count < 2 ? Strips() : Strips{start, static_cast<float>(count / length), count};
  };
  x = divide(left, width, regions);
  y = divide(bottom, height, regions / x.count);
}

void RegionSplit::reserve(std::int64_t boxes) {
  pages_.reserve(most_pages(boxes) * kPageLength);
  next_page_.reserve(most_pages(boxes));
  chains_.reserve(most_regions(boxes));
  loaded_.reserve(boxes);
  loaded_tags_.reserve(boxes);
}

inline bool RegionSplit::append(Chain& chain, const Member& member) {
  if (chain.count % kPageLength == 0) {
    if (page_count_ == page_limit_) return false;
    (chain.count == 0 ? chain.first_page : next_page_[chain.last_page]) = page_count_;
    chain.last_page = page_count_++;
  }
  Member* const place =
      &pages_[std::int64_t{chain.last_page} * kPageLength + chain.count++ % kPageLength];
  *place = member;
  __builtin_prefetch(place + 3, 1);  // The hardware does not follow this many streams.
  return true;
}

/// `boxes` are the caller's from index `first` on. Returns false if the pages run out.
bool RegionSplit::distribute(const Layout& layout, const BoxColumns& boxes,
                             const ConstTensorView& scores, std::int32_t first, cpu::Fate* fates) {
  const auto region_at = [x = layout.x, y = layout.y](float at_x, float at_y) {
    return y.of(at_y) * x.count + x.of(at_x);
  };
  // The regions at two corners of each box's halo, in a loop that vectorises.
  std::int32_t lowest[kChunk];
  std::int32_t highest[kChunk];
  const float* const x = boxes[BoxField::kX];
  const float* const y = boxes[BoxField::kY];
  for (std::int32_t i = 0; i < boxes.count; ++i) {
    lowest[i] = region_at(x[i] - layout.halo, y[i] - layout.halo);
    highest[i] = region_at(x[i] + layout.halo, y[i] + layout.halo);
  }

  const int columns = layout.x.count;
  for (std::int32_t i = 0; i < boxes.count; ++i) {
    const auto index = static_cast<std::uint32_t>(first + i);
    Member member{boxes.box(i), score_at(scores, index), boxes.labels ? boxes.labels[i] : 0,
                  2 * index};
    const bool oversized = squared_diagonal(member.box) > layout.largest_squared_diagonal;
    fates[index] = oversized ? cpu::Fate::kUndecided : cpu::Fate::kNotDecidedHere;
    if (std::isunordered(member.box.x, member.score)) {
      fates[index] = cpu::Fate::kDropped;
    } else if (lowest[i] == highest[i] && !oversized) {
      if (!append(chains_[lowest[i]], member)) return false;
    } else {
      const int home = oversized ? -1 : region_at(x[i], y[i]);
      const int low = oversized ? 0 : lowest[i];
      const int high = oversized ? columns * layout.y.count - 1 : highest[i];
      const int span = (high - low) % columns;
      for (int row_start = low; row_start <= high; row_start += columns) {
        for (int region = row_start; region <= row_start + span; ++region) {
          member.tag = 2 * index + (region == home ? 0 : 1);
          if (!append(chains_[region], member)) return false;
        }
      }
    }
  }
  return true;
}

int RegionSplit::split(const PairRule& rule, const CandidatesView& candidates, StagedBoxes& staged,
                       cpu::Fate* fates) {
  const Layout layout(rule, candidates.boxes, staged);
  const int regions = layout.x.count * layout.y.count;
  if (regions == 1) return 0;
  std::fill_n(chains_.data(), regions, Chain{});
  page_count_ = 0;
  page_limit_ = static_cast<std::int32_t>(most_pages(candidates.boxes.count));

  const auto total = static_cast<std::int32_t>(candidates.boxes.count);
  for (std::int32_t first = 0; first < total; first += kChunk) {
    const std::int32_t count = std::min(kChunk, total - first);
    std::int32_t indices[kChunk];
    for (std::int32_t i = 0; i < count; ++i) indices[i] = first + i;
    staged.stage(rule.metric, candidates.boxes, candidates.labels, indices, count);
    if (!distribute(layout, staged.columns(), candidates.scores, first, fates)) return 0;
  }
  return regions;
}

CandidatesView RegionSplit::load(int region, bool with_labels) {
  const Chain& chain = chains_[region];
  for (std::int32_t done = 0, page = 0; done < chain.count; done += kPageLength) {
    page = done == 0 ? chain.first_page : next_page_[page];
    std::copy_n(&pages_[std::int64_t{page} * kPageLength],
                std::min(kPageLength, chain.count - done), &loaded_[done]);
  }
  for (std::int32_t i = 0; i < chain.count; ++i) loaded_tags_[i] = loaded_[i].tag;
  constexpr std::int64_t kWords = sizeof(Member) / sizeof(float);
  const Member& first = loaded_[0];
  return {BoxesView::from_rows(&first.box.x, chain.count, kWords),
          ConstTensorView(&first.score, {chain.count}, {kWords}),
          ConstTensorView(with_labels ? &first.label : nullptr, {chain.count}, {kWords})};
}

}  // namespace sightline
