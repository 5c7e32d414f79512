#include "kernels/cpu/iou_kernel.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#include "core/bits.hpp"
#include "kernels/common/box_access.hpp"
#include "kernels/common/exact_pair.hpp"

namespace sightline::cpu {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

/// A box whose sine and cosine are worked out only once some other box comes near.
class LazyBox {
 public:
  LazyBox() = default;
  LazyBox(const BoxesView& boxes, Metric metric, std::int64_t index)
      : read_(read_box(boxes, metric, index)) {}

  bool valid() const { return read_.valid; }
  float x() const { return read_.box.x; }
  float y() const { return read_.box.y; }
  float radius() const { return read_.radius(); }

  const exact::Solid& solid() {
    if (!solid_) solid_ = exact::to_solid(read_.box);
    return *solid_;
  }

 private:
  ReadBox read_;
  std::optional<exact::Solid> solid_;
};

double value_of(const IouOptions& options, LazyBox& a, LazyBox& b) {
  return exact::iou_or_overlap(options.metric, options.overlap_only, a.solid(), b.solid());
}

template <class T>
void write_pairs(const IouTask& task, std::int64_t first, std::int64_t end) {
  for (std::int64_t index = first; index < end; ++index) {
    LazyBox a(task.a, task.options.metric, index);
    LazyBox b(task.b, task.options.metric, index);
    double value = a.valid() && b.valid() ? 0 : kNan;
    if (circles_meet(a.x() - b.x(), a.y() - b.y(), a.radius() + b.radius())) {
      value = value_of(task.options, a, b);
    }
    static_cast<T*>(task.out.data)[index * task.out.strides[0]] = static_cast<T>(value);
  }
}

/// Some of the matrix's columns, few enough to live on the stack.
template <class T>
class ColumnTile {
 public:
  static constexpr int kWidth = 256;

  ColumnTile(const IouTask& task, std::int64_t first)
      : options_(task.options),
        width_(static_cast<int>(std::min<std::int64_t>(kWidth, task.b.count - first))) {
    for (int column = 0; column < width_; ++column) {
      const LazyBox& box = boxes_[column] = LazyBox(task.b, options_.metric, first + column);
      x_[column] = box.x();
      y_[column] = box.y();
      radius_[column] = box.radius();
      if_apart_[column] = box.valid() ? 0 : kNan;
    }
  }

  void write_row(LazyBox box, T* row, std::int64_t stride) {
    const T own = box.valid() ? 0 : kNan;
    const float radius = box.radius();
    for (int column = 0; column < width_; ++column) row[column * stride] = if_apart_[column] + own;
    std::uint8_t near[kWidth] = {};
    for (int column = 0; column < width_; ++column) {
      near[column] =
          circles_meet(x_[column] - box.x(), y_[column] - box.y(), radius_[column] + radius);
    }
    for (int group = 0; group < width_; group += 8) {
      for (auto flags = load_unaligned<std::uint64_t>(near + group); flags != 0;
           flags &= flags - 1) {
        const int column = group + __builtin_ctzll(flags) / 8;
        row[column * stride] = static_cast<T>(value_of(options_, box, boxes_[column]));
      }
    }
  }

 private:
  IouOptions options_;
  int width_;
  float x_[kWidth], y_[kWidth], radius_[kWidth];
  T if_apart_[kWidth];
  LazyBox boxes_[kWidth];
};

template <class T>
void write_matrix(const IouTask& task, std::int64_t first, std::int64_t end) {
  const Dims& strides = task.out.strides;
  for (std::int64_t column = 0; column < task.b.count; column += ColumnTile<T>::kWidth) {
    ColumnTile<T> tile(task, column);
    for (std::int64_t row = first; row < end; ++row) {
      tile.write_row(LazyBox(task.a, task.options.metric, row),
                     static_cast<T*>(task.out.data) + row * strides[0] + column * strides[1],
                     strides[1]);
    }
  }
}

}  // namespace

void write_iou(const IouTask& task, std::int64_t first, std::int64_t end) {
  const bool single = task.out.type == DataType::kFloat32;
  if (task.out.shape.rank() == 2) {
    (single ? write_matrix<float> : write_matrix<double>)(task, first, end);
  } else {
    (single ? write_pairs<float> : write_pairs<double>)(task, first, end);
  }
}

}  // namespace sightline::cpu
