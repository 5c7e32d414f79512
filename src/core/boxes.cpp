#include "sightline/boxes.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"

namespace sightline {

Result<BoxesView> BoxesView::from_tensor(const ConstTensorView& tensor) {
  return catch_out_of_memory([&]() -> Result<BoxesView> {
    if (tensor.shape.rank() != 2 || tensor.strides.rank() != 2 || tensor.shape[0] != kBoxFields) {
      return invalid_argument("boxes: shape is {} with strides {}, expected [7, N]",
                              to_string(tensor.shape), to_string(tensor.strides));
    }
    return BoxesView{tensor.data,       tensor.type,       tensor.shape[1],
                     tensor.strides[0], tensor.strides[1], tensor.device};
  });
}

Boxes::Boxes(std::initializer_list<Box> boxes) {
  for (const Box& box : boxes) push_back(box);
}

Boxes::Boxes(Boxes&& other) noexcept
    : values_(std::move(other.values_)), size_(std::exchange(other.size_, 0)) {}

Boxes& Boxes::operator=(Boxes&& other) noexcept {
  values_ = std::exchange(other.values_, {});
  size_ = std::exchange(other.size_, 0);
  return *this;
}

void Boxes::reserve(std::int64_t count) {
  if (count <= capacity()) return;
  if (static_cast<std::size_t>(count) > values_.max_size() / kBoxFields) throw std::bad_alloc();
  std::vector<float> grown(count * kBoxFields);
  for (int row = 0; row < kBoxFields; ++row) {
    std::copy_n(field(static_cast<BoxField>(row)), size_, grown.data() + row * count);
  }
  values_ = std::move(grown);
}

void Boxes::resize(std::int64_t count) {
  reserve(count);
  for (int row = 0; row < kBoxFields && count > size_; ++row) {
    std::fill_n(field(static_cast<BoxField>(row)) + size_, count - size_, 0.0F);
  }
  size_ = count;
}

void Boxes::push_back(const Box& box) {
  if (size_ == capacity()) reserve(std::max<std::int64_t>(16, 2 * size_));
  set(size_++, box);
}

Box Boxes::operator[](std::int64_t index) const {
  const std::int64_t row = capacity();
  const float* x = values_.data() + index;
  return {x[0], x[row], x[2 * row], x[3 * row], x[4 * row], x[5 * row], x[6 * row]};
}

void Boxes::set(std::int64_t index, const Box& box) {
  const std::int64_t row = capacity();
  for (const float value : {box.x, box.y, box.z, box.dx, box.dy, box.dz, box.yaw}) {
    values_[index] = value;
    index += row;
  }
}

void Candidates::reserve(std::int64_t count) {
  boxes.reserve(count);
  scores.reserve(count);
  labels.reserve(count);
  for (Extra& extra : extras) extra.values.reserve(count);
}

void Candidates::clear() {
  boxes.clear();
  scores.clear();
  labels.clear();
  for (Extra& extra : extras) extra.values.clear();
}

void Candidates::push_back(const Box& box, float score, std::int32_t label) {
  boxes.push_back(box);
  scores.push_back(score);
  labels.push_back(label);
}

CandidatesView Candidates::view() const {
  const auto length = [](const auto& values) { return static_cast<std::int64_t>(values.size()); };
  CandidatesView result(boxes.view(), ConstTensorView(scores.data(), {length(scores)}));
  if (!labels.empty()) result.labels = ConstTensorView(labels.data(), {length(labels)});
  return result;
}

}  // namespace sightline
