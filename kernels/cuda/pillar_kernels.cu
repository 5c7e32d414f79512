#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "kernels/cuda/array.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/pillar_kernels.hpp"
#include "sightline/pillars.hpp"

namespace sightline::cuda {
namespace {

/// A thread writes one feature of each point of one pillar, so it sums a mean in the input's order.
struct WriteFeatures {
  Pillars pillars;
  std::array<FeatureRule, kMaxPillarFeatures> rules;
  std::int64_t width;
  float* features;

  SIGHTLINE_PORTABLE float value_at(std::int64_t pillar, std::int64_t slot, int value) const {
    return pillars.values[(pillar * pillars.max_points + slot) * pillars.values_per_point + value];
  }

  SIGHTLINE_PORTABLE float origin_of(std::int64_t pillar, FeatureRule rule) const {
    if (rule.origin == FeatureOrigin::kZero) return 0;
    if (rule.origin == FeatureOrigin::kCenter) {
      const GridAxis axes[] = {pillars.grid.x, pillars.grid.y, pillars.grid.z};
      return cell_center(pillars.coords[3 * pillar + 2 - rule.value], axes[rule.value]);
    }
    const std::int32_t count = pillars.counts[pillar];
    float sum = 0;
    for (std::int32_t slot = 0; slot < count; ++slot) sum += value_at(pillar, slot, rule.value);
    return sum / static_cast<float>(count);
  }

  SIGHTLINE_PORTABLE void operator()(std::int64_t index) const {
    const std::int64_t pillar = index / width;
    const std::int64_t feature = index % width;
    const FeatureRule rule = rules[feature];
    const float origin = origin_of(pillar, rule);
    for (std::int32_t slot = 0, count = pillars.counts[pillar]; slot < count; ++slot) {
      features[(pillar * pillars.max_points + slot) * width + feature] =
          feature_value(value_at(pillar, slot, rule.value), origin, rule.shift, rule.scale);
    }
  }
};

struct Canvas {
  int channels;
  int rows;
  int columns;
  float* values;
  /// For each cell, the last pillar that lies in it, or -1.
  std::int32_t* owners;
  /// For each pillar, its cell, or -1.
  std::int32_t* cells;

  SIGHTLINE_PORTABLE float& at(std::int64_t channel, std::int32_t cell) const {
    return values[channel * rows * columns + cell];
  }
};

/// Takes back one channel of one pillar of the last frame. Pillars of one cell write the same.
struct ClearPillars : Canvas {
  SIGHTLINE_PORTABLE void operator()(std::int64_t index) const {
    const std::int32_t cell = cells[index / channels];
    if (cell < 0) return;
    at(index % channels, cell) = 0;
    if (index % channels == 0) owners[cell] = -1;
  }
};

template <class T>
struct Matrix {
  explicit Matrix(const ConstTensorView& view)
      : first(static_cast<const T*>(view.data)), row(view.strides[0]), column(view.strides[1]) {}

  const T* first;
  std::int64_t row;
  std::int64_t column;
};

struct ClaimCells : Canvas {
  Matrix<std::int32_t> coords;

  SIGHTLINE_PORTABLE void operator()(std::int64_t pillar) const {
    const std::int32_t cell =
        canvas_cell(coords.first + pillar * coords.row, coords.column, rows, columns);
    cells[pillar] = cell;
    if (cell >= 0) atomic_max(&owners[cell], static_cast<std::int32_t>(pillar));
  }
};

struct WritePillars : Canvas {
  Matrix<float> features;

  SIGHTLINE_PORTABLE void operator()(std::int64_t index) const {
    const std::int64_t pillar = index / channels;
    const std::int64_t channel = index % channels;
    const std::int32_t cell = cells[pillar];
    if (cell < 0 || owners[cell] != pillar) return;
    at(channel, cell) = features.first[pillar * features.row + channel * features.column];
  }
};

class CudaScatterKernel final : public ScatterKernel {
 public:
  explicit CudaScatterKernel(const Stream& stream) : stream_(stream) {}

  Status prepare(int channels, int rows, int columns) {
    const std::int64_t area = std::int64_t{rows} * columns;
    SIGHTLINE_TRY(values_.reserve(channels * area));
    SIGHTLINE_TRY(owners_.reserve(area));
    SIGHTLINE_TRY(cells_.reserve(area));
    canvas_ = {channels, rows, columns, values_.data(), owners_.data(), cells_.data()};
    SIGHTLINE_TRY(values_.fill_bytes(0, channels * area));
    return owners_.fill_bytes(0xFF, area);
  }

  Status run(const ConstTensorView& features, const ConstTensorView& coords) override {
    const std::int64_t pillars = coords.shape[0];
    SIGHTLINE_TRY(launch(stream_, claimed_ * canvas_.channels, ClearPillars{canvas_}));
    SIGHTLINE_TRY(launch(stream_, pillars, ClaimCells{canvas_, Matrix<std::int32_t>(coords)}));
    claimed_ = pillars;
    return launch(stream_, pillars * canvas_.channels,
                  WritePillars{canvas_, Matrix<float>(features)});
  }

  const float* canvas() const override { return values_.data(); }

 private:
  const Stream& stream_;
  Array<float> values_{stream_};
  Array<std::int32_t> owners_{stream_};
  Array<std::int32_t> cells_{stream_};
  Canvas canvas_{};
  /// How many pillars `cells_` lists.
  std::int64_t claimed_ = 0;
};

}  // namespace

Status write_pillar_features(const Stream& stream, const Pillars& pillars,
                             const std::vector<FeatureRule>& rules, float* features) {
  WriteFeatures kernel{pillars, {}, static_cast<std::int64_t>(rules.size()), features};
  std::copy(rules.begin(), rules.end(), kernel.rules.begin());
  const std::int64_t threads = pillars.size * kernel.width;
  SIGHTLINE_TRY(stream.fill(features, 0, threads * pillars.max_points * sizeof(float)));
  return launch(stream, threads, kernel);
}

Result<std::unique_ptr<ScatterKernel>> make_scatter_kernel(const Stream& stream, int channels,
                                                           int rows, int columns) {
  auto kernel = std::make_unique<CudaScatterKernel>(stream);
  SIGHTLINE_TRY(kernel->prepare(channels, rows, columns));
  return {std::move(kernel)};
}

}  // namespace sightline::cuda
