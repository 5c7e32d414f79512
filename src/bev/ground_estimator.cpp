#include "bev/ground_estimator.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sightline {
namespace {

constexpr float kNoPoint = std::numeric_limits<float>::infinity();
constexpr float kDiagonal = 1.4142135F;
// Kerbs and range noise: a step that the ground may take on top of its slope.
constexpr float kRoughness = 0.15F;
// A sample is compared with those up to this many cells away.
constexpr int kBorder = 3;

}  // namespace

GroundEstimator::GroundEstimator(const BevGrid& grid, float max_slope)
    : fine_columns_(grid.x.cells),
      factor_(grid.ground_factor),
      rows_((grid.y.cells + factor_ - 1) / factor_),
      columns_((grid.x.cells + factor_ - 1) / factor_),
      stride_(columns_ + 2 * kBorder),
      rise_(max_slope * grid.x.cell_size * static_cast<float>(factor_)),
      low_(static_cast<std::size_t>(rows_ + 2 * kBorder) * stride_),
      top_(low_.size()),
      flat_low_(low_.size()),
      kind_(low_.size()),
      bound_(low_.size()),
      filler_(rows_, columns_) {
  for (int row = 0; row < grid.y.cells; ++row) row_index_.push_back(padded_index(row / factor_, 0));
  for (int column = 0; column < grid.x.cells; ++column) column_offset_.push_back(column / factor_);
  samples_.reserve(low_.size());
  pending_.reserve(low_.size());
}

int GroundEstimator::padded_index(int row, int column) const {
  return (row + kBorder) * stride_ + column + kBorder;
}

void GroundEstimator::run(const std::int32_t* cells, const CellSpan* spans, std::int64_t count,
                          float* ground) {
  gather_samples(cells, spans, count);
  drop_pits();
  bound_by_slope();
  grow_ground();

  const auto unpadded = [&](int sample) {
    return (sample / stride_ - kBorder) * columns_ + sample % stride_ - kBorder;
  };
  filler_.clear();
  for (const int sample : samples_) {
    if (kind_[sample] == Kind::kGround) filler_.set(unpadded(sample), low_[sample]);
  }
  filler_.fill(ground);
  for (const int sample : samples_) {
    float& height = ground[unpadded(sample)];
    height = std::min(height, low_[sample]);
  }
}

void GroundEstimator::gather_samples(const std::int32_t* cells, const CellSpan* spans,
                                     std::int64_t count) {
  std::fill(low_.begin(), low_.end(), kNoPoint);
  std::fill(top_.begin(), top_.end(), -kNoPoint);
  flat_low_ = low_;
  for (std::int64_t i = 0; i < count; ++i) {
    const int sample =
        row_index_[cells[i] / fine_columns_] + column_offset_[cells[i] % fine_columns_];
    const float low = spans[i].low;
    const float top = spans[i].top;
    low_[sample] = std::min(low_[sample], low);
    top_[sample] = std::max(top_[sample], top);
    flat_low_[sample] = std::min(flat_low_[sample], std::max(low, top - kRoughness));
  }
  std::fill(kind_.begin(), kind_.end(), Kind::kEmpty);
  samples_.clear();
  for (int sample = 0; sample < static_cast<int>(low_.size()); ++sample) {
    if (low_[sample] == kNoPoint) continue;
    samples_.push_back(sample);
    kind_[sample] = flat_low_[sample] == low_[sample] ? Kind::kFlat : Kind::kUpright;
  }
}

// Real ground has company at its own level. A pit has next to none, among many higher samples.
bool GroundEstimator::is_pit(int sample) const {
  const float level = low_[sample] + kRoughness + rise_;
  int company = 0;
  int all = 0;
  for (int row = -kBorder; row <= kBorder; ++row) {
    const float* neighbours = &low_[sample + row * stride_];
    for (int column = -kBorder; column <= kBorder; ++column) {
      company += static_cast<int>(neighbours[column] <= level);
      all += static_cast<int>(neighbours[column] < kNoPoint);
    }
    if (company > 12) return false;
  }
  return company * 4 <= all;
}

void GroundEstimator::drop_pits() {
  const auto is_sound = [&](int sample) { return !is_pit(sample); };
  const auto pits = std::partition(samples_.begin(), samples_.end(), is_sound);
  std::for_each(pits, samples_.end(), [&](int pit) {
    low_[pit] = kNoPoint;
    kind_[pit] = Kind::kEmpty;
  });
  samples_.erase(pits, samples_.end());
}

// A chamfer distance transform: one sweep up the rows and one down.
void GroundEstimator::bound_by_slope() {
  bound_ = low_;
  const float straight = rise_;
  const float diagonal = rise_ * kDiagonal;
  const auto sweep_row = [&](int row, int direction) {
    float* own = &bound_[padded_index(row, 0)];
    const float* before = own - static_cast<std::ptrdiff_t>(direction) * stride_;
    for (int column = 0; column < columns_; ++column) {
      const float corners = std::min(before[column - 1], before[column + 1]) + diagonal;
      own[column] = std::min({own[column], before[column] + straight, corners});
    }
    float carried = kNoPoint;
    for (int i = 0, column = direction > 0 ? 0 : columns_ - 1; i < columns_; ++i) {
      own[column] = carried = std::min(own[column], carried + straight);
      column += direction;
    }
  };
  for (int row = 0; row < rows_; ++row) sweep_row(row, 1);
  for (int row = rows_ - 1; row >= 0; --row) sweep_row(row, -1);
}

// Starts from the bare cells within the bound and spreads over gentle steps. That wins back a road
// beside a ditch or on an embankment, which the bound alone would take for an object.
void GroundEstimator::grow_ground() {
  pending_.clear();
  const auto accept = [&](int sample) {
    kind_[sample] = Kind::kGround;
    pending_.push_back(sample);
  };
  const auto seed = [&](float max_span) {
    for (const int sample : samples_) {
      if (top_[sample] - low_[sample] <= max_span && low_[sample] <= bound_[sample]) accept(sample);
    }
  };
  seed(kRoughness + rise_);
  if (pending_.empty()) seed(kNoPoint);
  while (!pending_.empty()) {
    const int sample = pending_.back();
    pending_.pop_back();
    for (const int step : {-1, 1, -stride_, stride_}) {
      const int next = sample + step;
      if (kind_[next] == Kind::kFlat && std::abs(low_[next] - low_[sample]) <= rise_) accept(next);
    }
  }
}

}  // namespace sightline
