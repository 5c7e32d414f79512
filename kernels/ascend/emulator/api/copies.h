// Ascend C's copies between global memory and the unified buffer.
#pragma once

#include <algorithm>

#include "tensors.h"

// NOLINTBEGIN(readability-identifier-naming): the vendor's names
namespace AscendC {

/// A stride is the gap between pieces: bytes in global memory, blocks in the unified buffer.
struct DataCopyExtParams {
  std::uint16_t blockCount;
  std::uint32_t blockLen, srcStride, dstStride, rsv;
};

template <class T>
struct DataCopyPadExtParams {
  bool isPad;
  std::uint8_t leftPadding, rightPadding;
  T paddingValue;
};

inline std::size_t whole_blocks(std::size_t bytes) {
  return (bytes + emu::kBlockBytes - 1) / emu::kBlockBytes * emu::kBlockBytes;
}

template <class T>
emu::Core& issue_copy(emu::Pipe pipe, const DataCopyExtParams& pieces) {
  emu::Core& core = issue(pipe, "DataCopyPad");
  if (pieces.blockCount > 4095 || pieces.blockLen >= 1U << 21U ||
      pieces.blockLen % sizeof(T) != 0) {
    core.refuse("unsupported count", "expected at most 4095 pieces of whole elements, under 2 MiB");
  }
  return core;
}

template <class T>
void DataCopyPad(const LocalTensor<T>& destination, const GlobalTensor<T>& source,
                 const DataCopyExtParams& pieces, const DataCopyPadExtParams<T>& padding) {
  emu::Core& core = issue_copy<T>(emu::kCopyIn, pieces);
  if (std::max(padding.leftPadding, padding.rightPadding) * sizeof(T) > emu::kBlockBytes) {
    core.refuse("unsupported count", "padding is at most 32 bytes a side");
  }
  const bool padded = padding.leftPadding + padding.rightPadding != 0;
  const std::size_t left = padding.leftPadding * sizeof(T);
  const std::size_t bytes = whole_blocks(left + pieces.blockLen + padding.rightPadding * sizeof(T));
  const auto* from = reinterpret_cast<const std::byte*>(source.checked());
  emu::Operand to = destination;
  for (int piece = 0; piece < pieces.blockCount && pieces.blockLen != 0; ++piece) {
    core.read_global(from, pieces.blockLen);
    std::byte* const target = core.write(to, bytes);
    std::fill_n(reinterpret_cast<T*>(target), bytes / sizeof(T),
                padded ? padding.paddingValue : sightline::load_unaligned<T>(from));
    std::memcpy(target + left, from, pieces.blockLen);
    if (!padding.isPad) {  // Then the filler is garbage.
      std::uint8_t* const written = to.buffer->written.data() + to.offset;
      std::fill_n(written, bytes, 0);
      std::fill_n(written + left, pieces.blockLen, 1);
      to.buffer->written_prefix = std::min(to.buffer->written_prefix, to.offset);
    }
    from += pieces.blockLen + pieces.srcStride;
    to.offset += bytes + pieces.dstStride * emu::kBlockBytes;
  }
}

template <class T>
void DataCopyPad(const GlobalTensor<T>& destination, const LocalTensor<T>& source,
                 const DataCopyExtParams& pieces) {
  emu::Core& core = issue_copy<T>(emu::kCopyOut, pieces);
  auto* to = reinterpret_cast<std::byte*>(destination.checked());
  emu::Operand from = source;
  for (int piece = 0; piece < pieces.blockCount && pieces.blockLen != 0; ++piece) {
    core.write_global(to, pieces.blockLen);
    std::memcpy(to, core.read(from, pieces.blockLen), pieces.blockLen);
    to += std::size_t{pieces.blockLen} + pieces.dstStride;
    from.offset += whole_blocks(pieces.blockLen) + pieces.srcStride * emu::kBlockBytes;
  }
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
