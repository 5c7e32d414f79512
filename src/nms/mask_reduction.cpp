#include "core/errors.hpp"
#include "nms/mask_checks.hpp"
#include "sightline/mask.hpp"

namespace sightline {

Status MaskReduction::reset(const Tiling& tiling) {
  return catch_out_of_memory([&] {
    SIGHTLINE_TRY(check_tiling("reduction", tiling));
    kept_.reserve(tiling.box_count);
    flags_.assign(tiling.box_count, 1);
    kept_.clear();
    tiling_ = tiling;
    next_row_ = 0;
    return Status();
  });
}

Status MaskReduction::add_rows(const ConstTensorView& mask) {
  return catch_out_of_memory([&]() -> Status {
    const std::int64_t count = tiling_.box_count;
    const std::int64_t rows = mask.shape[0];
    if (rows < 0 || rows > count - next_row_) {
      return invalid_argument(
          "reduction: {} rows are given, expected at most the {} left since reset()", rows,
          count - next_row_);
    }
    SIGHTLINE_TRY(check_mask("reduction", mask, rows, tiling_, Device{}));

    const auto* row = static_cast<const std::int16_t*>(mask.data);
    std::int16_t* flags = flags_.data();
    for (std::int64_t box = next_row_; box < next_row_ + rows;
         ++box, row += tiling_.aligned_count) {
      if (flags[box] == 0) continue;
      kept_.push_back(box);
      // The earlier boxes are already decided.
      for (std::int64_t other = box + 1; other < count; ++other) flags[other] &= row[other];
    }
    next_row_ += rows;
    return {};
  });
}

}  // namespace sightline
