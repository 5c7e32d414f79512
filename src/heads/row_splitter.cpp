#include "heads/row_splitter.hpp"

#include "heads/scoring.hpp"

namespace sightline::geometric {
namespace {

// The profile covers two usual lengths, in slices of at least one cell.
constexpr int kMostSlices = 64;
// A dip is at most this share of the heights before and after it. A hedge or wall has none.
constexpr float kDip = 0.7F;

float least_row_length(const ClassPrior& prior) { return prior.size[0] * (1 + 2 * prior.spread); }

}  // namespace

bool may_be_row(const Appearance& cluster, const ClassPrior& prior) {
  const auto [first, second] = cluster.footprint().along;
  return length_of({first.length(), second.length()}) >= least_row_length(prior) &&
         cluster.top() > kDip * prior.size[2];
}

int split_row(StandingCell* cells, int count, const Footprint& footprint, const ClassPrior& prior,
              float cell_size) {
  const int axis = footprint.along[1].length() > footprint.along[0].length() ? 1 : 0;
  const Interval along = footprint.along[axis];
  const float width = footprint.along[1 - axis].length();
  if (along.length() < least_row_length(prior) || width < prior.size[1] / 2 ||
      width > 1.25F * greatest_extent(prior, 1)) {
    return 0;
  }

  const float slice_length = std::max(cell_size, 2 * prior.size[0] / kMostSlices);
  const auto slice_at = [&](float distance) {
    return static_cast<int>(std::min(distance / slice_length, kMostSlices - 1.0F));
  };
  const float near_end = along.centre() > 0 ? along.min : along.max;
  const auto slice_of = [&](const StandingCell& cell) {
    return slice_at(std::abs(footprint.axes.to_local(cell.position)[axis] - near_end));
  };
  std::array<float, kMostSlices> profile{};
  for (int i = 0; i < count; ++i) {
    float& top = profile[slice_of(cells[i])];
    top = std::max(top, cells[i].top);
  }

  const float* const begin = profile.data();
  const float least = prior.size[0] * std::max(1 - 2 * prior.spread, 0.5F);
  const float most = std::min(greatest_extent(prior, 0), along.length() - prior.size[0] / 4);
  if (slice_at(least) == 0 || slice_at(least) >= slice_at(most)) return 0;
  const float* const dip = std::min_element(begin + slice_at(least), begin + slice_at(most));
  const float before = *std::max_element(begin, dip);
  const float after = *std::max_element(dip + 1, begin + kMostSlices);
  if (*dip >= kDip * std::min(before, after)) return 0;

  int first = 0;
  for (int i = 0; i < count; ++i) {
    if (slice_of(cells[i]) < dip - begin) std::swap(cells[first++], cells[i]);
  }
  return first;
}

}  // namespace sightline::geometric
