// IoU values, and the packing of candidates for the host.
#include "kernels/common/pair_kernels.hpp"

#include <limits>

#include "core/errors.hpp"
#include "kernels/common/box_access.hpp"
#include "kernels/common/exact_pair.hpp"
#include "kernels/cuda/array.hpp"
#include "kernels/cuda/families.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/nms_kernel.hpp"

namespace sightline::cuda {
namespace {

/// A thread for each value.
struct WriteIou {
  BoxesView a, b;
  IouOptions options;
  bool is_matrix;
  void* out;
  DataType type;
  std::int64_t row_stride, column_stride;

  template <class T>
  SIGHTLINE_PORTABLE void store(std::int64_t offset, bool valid, double value) const {
    static_cast<T*>(out)[offset] =
        valid ? static_cast<T>(value) : std::numeric_limits<T>::quiet_NaN();
  }

  SIGHTLINE_PORTABLE void operator()(std::int64_t thread) const {
    const std::int64_t row = is_matrix ? thread / b.count : thread;
    const std::int64_t column = is_matrix ? thread % b.count : thread;
    const ReadBox one = read_box(a, options.metric, row);
    const ReadBox other = read_box(b, options.metric, column);
    double value = 0;
    if (circles_meet(one.box.x - other.box.x, one.box.y - other.box.y,
                     one.radius() + other.radius())) {
      value = exact::iou_or_overlap(options.metric, options.overlap_only, exact::to_solid(one.box),
                                    exact::to_solid(other.box));
    }
    const std::int64_t offset = row * row_stride + column * column_stride;
    if (type == DataType::kFloat32) {
      store<float>(offset, one.valid && other.valid, value);
    } else {
      store<double>(offset, one.valid && other.valid, value);
    }
  }
};

/// One row of values, to be copied without gaps.
struct Row {
  const void* source;
  std::int64_t stride;
  DataType type;
  void* target;
};

constexpr int kMostRows = kBoxFields + 2;

/// A thread for each value. It writes straight into the host's memory.
struct PackRows {
  Row rows[kMostRows];
  std::int64_t length;

  SIGHTLINE_PORTABLE void operator()(std::int64_t thread) const {
    const Row& row = rows[thread / length];
    const std::int64_t index = thread % length;
    visit_type(row.type, [&](auto element) {
      using T = decltype(element);
      static_cast<T*>(row.target)[index] = static_cast<const T*>(row.source)[index * row.stride];
    });
  }
};

class CudaFetchKernel final : public FetchKernel {
 public:
  explicit CudaFetchKernel(const Stream& stream) : stream_(stream) {}

  Status reserve(std::int64_t boxes) override {
    SIGHTLINE_TRY(fields_.reserve(boxes * kBoxFields));
    SIGHTLINE_TRY(scores_.reserve(boxes));
    return labels_.reserve(boxes);
  }

  Status run(CandidatesView& candidates) override {
    BoxesView& boxes = candidates.boxes;
    PackRows pack{{}, boxes.count};
    int rows = 0;
    if (boxes.device != Device{}) {
      const auto bytes = static_cast<std::int64_t>(size_of(boxes.type));
      for (; rows < kBoxFields; ++rows) {
        pack.rows[rows] = {
            static_cast<const std::byte*>(boxes.data) + rows * boxes.field_stride * bytes,
            boxes.box_stride, boxes.type,
            reinterpret_cast<std::byte*>(fields_.data()) + rows * boxes.count * bytes};
      }
      boxes = {fields_.data(), boxes.type, boxes.count, boxes.count, 1, {}};
    }
    const auto add = [&](ConstTensorView& view, void* target) {
      if (view.data == nullptr || view.device == Device{}) return;
      pack.rows[rows++] = {view.data, view.strides[0], view.type, target};
      view = {target, view.type, view.shape, {1}};
    };
    add(candidates.scores, scores_.data());
    add(candidates.labels, labels_.data());
    if (rows == 0) return {};
    SIGHTLINE_TRY(launch(stream_, rows * pack.length, pack));
    return stream_.synchronize();
  }

 private:
  const Stream& stream_;
  /// Each has room for the widest type.
  MappedArray<float> fields_{stream_};
  MappedArray<float> scores_{stream_};
  MappedArray<std::int64_t> labels_{stream_};
};

class CudaPairKernels final : public PairKernels {
 public:
  explicit CudaPairKernels(const Stream& stream) : stream_(stream) {}

  Status write_iou(const IouTask& task) override {
    const TensorView& out = task.out;
    const bool is_matrix = out.shape.rank() == 2;
    return launch(stream_, element_count(out.shape),
                  WriteIou{task.a, task.b, task.options, is_matrix, out.data, out.type,
                           out.strides[0], is_matrix ? out.strides[1] : 0});
  }

  std::unique_ptr<NmsKernel> make_nms_kernel() override { return cuda::make_nms_kernel(stream_); }
  std::unique_ptr<FetchKernel> make_fetch_kernel() override {
    return std::make_unique<CudaFetchKernel>(stream_);
  }

 private:
  const Stream& stream_;
};

}  // namespace

std::unique_ptr<PairKernels> make_pair_kernels(const Stream& stream) {
  return std::make_unique<CudaPairKernels>(stream);
}

}  // namespace sightline::cuda
