// Greedy NMS by tiling, mask kernel and reduction, one band of rows at a time.
#pragma once

#include <cstdint>
#include <memory>

#include "backends/mirrored_buffer.hpp"
#include "kernels/common/mask_writer.hpp"
#include "kernels/common/survivors.hpp"
#include "sightline/context.hpp"
#include "sightline/mask.hpp"

namespace sightline {

class MaskRoute {
 public:
  explicit MaskRoute(const Context& context);

  /// May throw std::bad_alloc.
  Status reserve(std::int64_t boxes);

  /// There is at least one box, all are valid, and the caller gave them as `type`.
  Status run(const BoxColumns& boxes, DataType type, const PairRule& rule, Survivors& survivors);

 private:
  Status reduce_band(const Tiling& tiling, RowBand band, Survivors& survivors);

  Context context_;
  std::unique_ptr<MaskWriter> writer_;
  MirroredBuffer<std::int16_t> band_;
  std::int64_t band_values_ = 0;
  MaskReduction reduction_;
  std::int64_t reserved_ = -1;
};

}  // namespace sightline
