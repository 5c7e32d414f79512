// A back end's mask kernel.
#pragma once

#include <cstdint>

#include "kernels/common/box_columns.hpp"
#include "kernels/common/pair_rule.hpp"
#include "sightline/mask.hpp"
#include "sightline/status.hpp"

namespace sightline {

/// Holds what a device needs to write any rows of one set of boxes.
class MaskWriter {
 public:
  virtual ~MaskWriter() = default;

  /// The size of band that this device works on best, at most 32 MiB.
  virtual std::int64_t band_bytes() const = 0;

  /// Makes room for the calls below. May throw std::bad_alloc.
  virtual Status reserve(std::int64_t boxes) = 0;

  /// What the boxes and the rule point to stays unchanged until the next bind().
  virtual Status bind(const Tiling& tiling, const BoxColumns& boxes, const PairRule& rule) = 0;

  /// Enqueues the writing of `rows`, the first at `mask`, spread over cores as the tiling says.
  /// `wanted` is null, or a host array with a flag for every box: rows flagged 0 may be skipped.
  virtual Status write(const Tiling& tiling, RowBand rows, const std::int16_t* wanted,
                       std::int16_t* mask) = 0;
};

}  // namespace sightline
