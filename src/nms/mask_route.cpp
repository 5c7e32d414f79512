#include "nms/mask_route.hpp"

#include <algorithm>

#include "backends/context_access.hpp"
#include "core/errors.hpp"

namespace sightline {

MaskRoute::MaskRoute(const Context& context)
    : context_(context), writer_(backend_of(context).make_mask_writer()), band_(context) {}

Status MaskRoute::reserve(std::int64_t boxes) {
  if (boxes <= reserved_) return {};
  reserved_ = -1;  // A failure may cost the buffers their memory.
  const Tiling largest = *make_tiling(std::max<std::int64_t>(boxes, 1), DataType::kFloat32, 1);
  const std::int64_t row = largest.aligned_count;
  const std::int64_t values = std::clamp(writer_->band_bytes() / std::int64_t{sizeof(std::int16_t)},
                                         row, row * largest.box_count);
  SIGHTLINE_TRY(band_.reserve(values));
  band_values_ = std::max(band_values_, values);
  SIGHTLINE_TRY(reduction_.reset(largest));
  SIGHTLINE_TRY(writer_->reserve(boxes));
  reserved_ = boxes;
  return {};
}

Status MaskRoute::run(const BoxColumns& boxes, DataType type, const PairRule& rule,
                      Survivors& survivors) {
  const Result<Tiling> tiling = make_tiling(boxes.count, type, context_);
  SIGHTLINE_TRY(tiling.status());
  SIGHTLINE_TRY(writer_->bind(*tiling, boxes, rule));
  SIGHTLINE_TRY(reduction_.reset(*tiling));

  const std::int64_t band_rows = band_values_ / tiling->aligned_count;
  const std::vector<std::int16_t>& flags = reduction_.flags();
  survivors.kept_count = 0;
  for (std::int64_t row = 0; row < boxes.count && survivors.kept_count < survivors.max_keep;
       row += band_rows) {
    const RowBand band{row, std::min<std::int64_t>(row + band_rows, boxes.count)};
    auto* mask = static_cast<std::int16_t*>(band_.on_device({}).data);
    SIGHTLINE_TRY(writer_->write(*tiling, band, flags.data(), mask));
    SIGHTLINE_TRY(band_.download(band.size() * tiling->aligned_count));
    SIGHTLINE_TRY(reduce_band(*tiling, band, survivors));
  }
  const auto flagged = static_cast<std::int32_t>(std::count(flags.begin(), flags.end(), 1));
  survivors.beyond_max_keep = flagged - survivors.kept_count;
  return {};
}

/// Row by row, so as to stop at max_keep and to see which row clears which flag.
Status MaskRoute::reduce_band(const Tiling& tiling, RowBand band, Survivors& survivors) {
  const std::vector<std::int16_t>& flags = reduction_.flags();
  ConstTensorView row_view(band_.host(), {1, tiling.aligned_count});
  for (std::int64_t box = band.begin; box < band.end && survivors.kept_count < survivors.max_keep;
       ++box) {
    const std::int16_t* row = band_.host() + (box - band.begin) * tiling.aligned_count;
    if (flags[box] != 0) {
      const auto rank = static_cast<std::int32_t>(box);
      survivors.kept[survivors.kept_count++] = rank;
      for (std::int64_t other = box + 1; survivors.suppressor && other < tiling.box_count;
           ++other) {
        if (flags[other] > row[other]) survivors.suppressor[other] = rank;
      }
    }
    row_view.data = row;
    SIGHTLINE_TRY(reduction_.add_rows(row_view));
  }
  return {};
}

}  // namespace sightline
