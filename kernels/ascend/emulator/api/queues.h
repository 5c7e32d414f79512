// Ascend C's buffers, queues and events.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "tensors.h"

// NOLINTBEGIN(readability-identifier-naming): the vendor's names
enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3 };

namespace AscendC {

enum class TPosition { VECIN, VECOUT, VECCALC };
/// The first pipe is the upper digit.
enum class HardEvent {
  S_V = 0x01,
  S_MTE3 = 0x03,
  V_S = 0x10,
  V_MTE2 = 0x12,
  V_MTE3 = 0x13,
  MTE2_V = 0x21,
  MTE3_S = 0x30,
  MTE3_V = 0x31,
};
using TEventID = std::int8_t;

template <HardEvent Event>
void SetFlag(std::int32_t id) {
  emu::Core::current().set_flag(emu::Pipe(int(Event) / 16), emu::Pipe(int(Event) % 16), id);
}

template <HardEvent Event>
void WaitFlag(std::int32_t id) {
  emu::Core::current().wait_flag(emu::Pipe(int(Event) / 16), emu::Pipe(int(Event) % 16), id);
}

template <pipe_t Which>
void PipeBarrier() {
  emu::Core& core = emu::Core::current();
  core.wait(emu::Pipe(Which), core.mark(emu::Pipe(Which)));
}

template <TPosition Position = TPosition::VECCALC>
struct TBuf {
  template <class T>
  LocalTensor<T> Get() const {
    return {{buffer, 0}};
  }

  emu::Buffer* buffer = nullptr;
};

/// EnQue and DeQue make the consuming pipe wait for the producing one; FreeTensor and AllocTensor
/// do the reverse.
template <TPosition Position, int Depth>
class TQue {
 public:
  template <class T>
  LocalTensor<T> AllocTensor() {
    if (free_.empty()) emu::fail("queue misuse", "AllocTensor: no buffer is free");
    emu::Buffer& buffer = take(free_, State::kAllocated, kProducer);
    buffer.forget();
    return {{&buffer, 0}};
  }

  template <class T>
  void EnQue(const LocalTensor<T>& tensor) {
    if (queued_.size() == Depth) emu::fail("queue misuse", "EnQue: the queue is full");
    put(queued_, in_turn(tensor, State::kAllocated, "EnQue"), State::kQueued, kProducer);
  }

  template <class T>
  LocalTensor<T> DeQue() {
    if (queued_.empty()) emu::fail("queue misuse", "DeQue: the queue is empty");
    return {{&take(queued_, State::kDequeued, kConsumer), 0}};
  }

  template <class T>
  void FreeTensor(const LocalTensor<T>& tensor) {
    put(free_, in_turn(tensor, State::kDequeued, "FreeTensor"), State::kFree, kConsumer);
  }

 private:
  friend struct TPipe;
  using State = emu::Buffer::State;
  static constexpr emu::Pipe kProducer = Position == TPosition::VECIN ? emu::kCopyIn : emu::kVector;
  static constexpr emu::Pipe kConsumer =
      Position == TPosition::VECIN ? emu::kVector : emu::kCopyOut;

  emu::Buffer& in_turn(emu::Operand tensor, State state, const std::string& call) const {
    for (emu::Buffer* const buffer : own_) {
      if (buffer->state == state && buffer == tensor.buffer) return *buffer;
    }
    emu::fail("queue misuse", call + ": the tensor is out of turn, or not of this queue");
  }

  static emu::Buffer& take(std::deque<emu::Buffer*>& list, State state, emu::Pipe pipe) {
    emu::Buffer& buffer = *list.front();
    list.pop_front();
    buffer.state = state;
    emu::Core::current().wait(pipe, buffer.handed_over);
    return buffer;
  }

  static void put(std::deque<emu::Buffer*>& list, emu::Buffer& buffer, State state,
                  emu::Pipe pipe) {
    buffer.state = state;
    buffer.handed_over = emu::Core::current().mark(pipe);
    list.push_back(&buffer);
  }

  std::vector<emu::Buffer*> own_;
  std::deque<emu::Buffer*> free_, queued_;
};

struct TPipe {
  TPipe() {
    if (emu::Core::current().has_pipe) emu::fail("queue misuse", "there are two TPipes at once");
    emu::Core::current().has_pipe = true;
  }
  TPipe(const TPipe&) = delete;
  TPipe& operator=(const TPipe&) = delete;
  ~TPipe() { emu::Core::current().has_pipe = false; }

  template <TPosition Position>
  void InitBuffer(TBuf<Position>& plain, std::uint32_t bytes) {
    plain.buffer = &emu::Core::current().add_buffer(bytes, emu::Buffer::State::kPlain);
  }

  template <TPosition Position, int Depth>
  void InitBuffer(TQue<Position, Depth>& queue, std::uint8_t count, std::uint32_t bytes) {
    if (count > 8) emu::fail("queue misuse", "InitBuffer: a position has at most 8 tensors");
    for (int added = 0; added < count; ++added) {
      queue.own_.push_back(&emu::Core::current().add_buffer(bytes, emu::Buffer::State::kFree));
      queue.free_.push_back(queue.own_.back());
    }
  }

  TEventID FetchEventID(HardEvent /*event*/) const { return 0; }
};

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
