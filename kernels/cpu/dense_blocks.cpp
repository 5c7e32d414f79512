#include "kernels/cpu/dense_blocks.hpp"

#include <algorithm>
#include <cstring>

#include "core/bits.hpp"
#include "kernels/cpu/dense_kernels.hpp"

namespace sightline::cpu {
namespace {

constexpr std::int64_t kShortestVectorRow = 32;

/// Whether an operand's elements lie side by side over the axes from `outermost` inwards.
bool dense_from(const Loop& loop, int outermost, int operand, std::int64_t element_bytes) {
  std::int64_t stride = element_bytes;
  for (int axis = loop.rank - 1; axis >= outermost; --axis) {
    if (loop.axes[axis].strides[operand] != stride) return false;
    stride *= loop.axes[axis].size;
  }
  return true;
}

template <class Bits>
void gather(const std::byte* source, std::int64_t stride, std::byte* dense, std::int64_t count) {
  constexpr std::int64_t kBytes = sizeof(Bits);
  if (stride == 0) {
    const auto value = load_unaligned<Bits>(source);
    for (std::int64_t i = 0; i < count; ++i) std::memcpy(dense + i * kBytes, &value, kBytes);
    return;
  }
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) {
    std::memcpy(dense + i * kBytes, source + i * stride, kBytes);
  }
}

template <class Bits>
void scatter(const std::byte* dense, std::byte* target, std::int64_t stride, std::int64_t count) {
  constexpr std::int64_t kBytes = sizeof(Bits);
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) {
    std::memcpy(target + i * stride, dense + i * kBytes, kBytes);
  }
}

}  // namespace

DenseBlocks::DenseBlocks(const Operation& operation, const OperandData& data, std::int64_t begin,
                         std::int64_t end)
    : loop_(operation.loop),
      data_(data),
      operands_(operation.operands),
      first_operand_(operation.kind == Operator::kMax ? kInput : kOutput),
      joins_rows_(loop_.rank > 1 && loop_.inner().size < kShortestVectorRow),
      largest_count_(end - begin),
      cursor_(loop_, begin),
      position_(begin),
      end_(end) {
  for (int operand = first_operand_; operand < operands_; ++operand) {
    const std::int64_t bytes = operation.element_bytes(operand);
    element_bytes_[operand] = bytes;
    copied_[operand] = !dense_from(loop_, joins_rows_ ? 0 : loop_.rank - 1, operand, bytes);
    if (copied_[operand]) largest_count_ = std::min(largest_count_, kCopyBytes / bytes);
  }
}

template <bool kStore>
void DenseBlocks::copy(int operand) {
  const std::int64_t stride = loop_.inner().strides[operand];
  std::byte* const data = data_[operand];
  visit_size(element_bytes_[operand], [&](auto element) {
    using Bits = decltype(element);
    LoopCursor cursor = cursor_;
    std::byte* dense = copies_[operand].data();
    for (std::int64_t left = count_; left > 0;) {
      const std::int64_t run = std::min(left, cursor.left_in_row());
      if constexpr (kStore) {
        scatter<Bits>(dense, data + cursor.offset(operand), stride, run);
      } else {
        gather<Bits>(data + cursor.offset(operand), stride, dense, run);
      }
      cursor.advance(run);
      dense += run * sizeof(Bits);
      left -= run;
    }
  });
}

bool DenseBlocks::next() {
  if (copied_[kOutput]) copy</*kStore=*/true>(kOutput);
  position_ += count_;
  if (position_ == end_) return false;
  if (joins_rows_) {
    cursor_ = LoopCursor(loop_, position_);
  } else {
    cursor_.advance(count_);
  }

  count_ = std::min(largest_count_, end_ - position_);
  if (!joins_rows_) count_ = std::min(count_, cursor_.left_in_row());
  for (int operand = first_operand_; operand < operands_; ++operand) {
    if (!copied_[operand]) {
      blocks_[operand] = data_[operand] + cursor_.offset(operand);
      continue;
    }
    // In a single row no block is longer than the first, so a scalar is spread out only once.
    const bool spread_already =
        blocks_[operand] != nullptr && loop_.rank == 1 && loop_.inner().strides[operand] == 0;
    blocks_[operand] = copies_[operand].data();
    if (operand != kOutput && !spread_already) copy</*kStore=*/false>(operand);
  }
  return true;
}

}  // namespace sightline::cpu
