// Walking an operator's loop nest, whole or in shares for threads.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/thread_pool.hpp"
#include "kernels/common/operation.hpp"

namespace sightline::cpu {

/// A place in a loop. A row is one pass along the innermost axis.
class LoopCursor {
 public:
  /// At the element that comes after `position` others.
  LoopCursor(const Loop& loop, std::int64_t position) : loop_(&loop), offsets_(loop.starts) {
    for (int axis = loop.rank - 1; position != 0; --axis) {
      move(axis, position % loop.axes[axis].size);
      position /= loop.axes[axis].size;
    }
  }

  std::int64_t index(int axis) const { return indices_[axis]; }
  /// Bytes from an operand's data pointer. It means nothing for an input that is resampled.
  std::int64_t offset(int operand) const { return offsets_[operand]; }
  std::int64_t left_in_row() const { return loop_->inner().size - indices_[loop_->rank - 1]; }

  /// By at most left_in_row().
  void advance(std::int64_t count) {
    int axis = loop_->rank - 1;
    move(axis, count);
    while (axis > 0 && indices_[axis] == loop_->axes[axis].size) {
      move(axis, -indices_[axis]);
      move(--axis, 1);
    }
  }

  /// Along one axis, without passing its end.
  void move(int axis, std::int64_t steps) {
    indices_[axis] += steps;
    for (int operand = 0; operand < kMaxOperands; ++operand) {
      offsets_[operand] += steps * loop_->axes[axis].strides[operand];
    }
  }

 private:
  const Loop* loop_;
  std::array<std::int64_t, kMaxRank> indices_{};
  PerOperand<std::int64_t> offsets_;
};

/// Splits `count` items of `item_bytes` each over the threads, and calls work(begin, end) for each
/// share. A share is large enough to be worth waking a thread for.
template <class Work>
void for_each_share(ThreadPool& threads, std::int64_t count, std::int64_t item_bytes,
                    const Work& work) {
  constexpr std::int64_t kLeastShareBytes = std::int64_t{1} << 20;
  const std::int64_t worthwhile = std::min(count, count * item_bytes / kLeastShareBytes);
  const auto shares = static_cast<int>(std::clamp<std::int64_t>(worthwhile, 1, threads.size()));
  const std::int64_t each = count / shares;
  threads.run(shares, [&](int share) {
    work(share * each, share + 1 == shares ? count : (share + 1) * each);
  });
}

}  // namespace sightline::cpu
