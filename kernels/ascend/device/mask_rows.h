// One core's rows of the mask. Columns come a tile at a time, so N is not limited by the unified
// buffer; the next tile is on its way in, and the last row on its way out, while a row is computed.
#pragma once

#include "basics.h"
#include "pair_tests.h"
#include "tasks.h"

namespace sightline::ascend {

struct MaskAddresses {
  /// [7, N] of the key's type, and float32 [kExtraRows, N].
  GM_ADDR boxes;
  GM_ADDR extras;
  /// These three start at the band's first row.
  GM_ADDR wanted;
  GM_ADDR mask;
  GM_ADDR doubts;
};

/// T is float or half, and Bits the unsigned integer of its size.
template <class T, class Bits>
class MaskRows {
 public:
  __aicore__ inline MaskRows(TPipe& pipe, const MaskTask& task, const MaskAddresses& at)
      : pipe_(pipe), task_(task), at_(at), tests_(pipe, task) {
    pipe.InitBuffer(boxes_in_, 2, sizeof(T) * kFields * kTile);
    pipe.InitBuffer(extras_in_, 2, sizeof(float) * kLimit * kTile);
    pipe.InitBuffer(row_out_, 2, kTile * sizeof(std::int16_t));
    pipe.InitBuffer(doubts_out_, 1, sizeof(float) * kChunk * kDoubtStride);
    for (Floats& field : fields_) field = scratch<float>(pipe, kTile);
    tile_doubts_ = scratch<float>(pipe, kChunk * kDoubtStride);
  }

  __aicore__ inline void run() {
    const std::uint32_t first =
        task_.first_row + static_cast<std::uint32_t>(GetBlockIdx()) * task_.rows_per_core;
    const std::uint32_t end = smaller(first + task_.rows_per_core, task_.end_row);
    for (std::uint32_t row = first; row < end; row += kChunk) {
      write_chunk(row, smaller(kChunk, end - row));
    }
  }

 private:
  static constexpr std::uint32_t kFields = 7;
  /// Rows whose doubts are gathered together.
  static constexpr std::uint32_t kChunk = 128;

  __aicore__ inline bool reads_field(std::uint32_t field) const {
    const PairTest test = task_.test;
    if (field == 2 || field == 5) return test == PairTest::kIou3d;
    if (field == 6) return test == PairTest::kOnSight;
    return field < 2 || test <= PairTest::kIouAligned;
  }

  __aicore__ inline bool reads_extra(std::uint32_t extra) const {
    if (task_.has_extras == 0) return false;
    if (extra == kRadius) return task_.test <= PairTest::kIouAligned;
    return extra <= kTrust || task_.test <= PairTest::kIou3d;
  }

  __aicore__ inline std::uint64_t index_of(std::uint32_t row, std::uint32_t box) const {
    return static_cast<std::uint64_t>(row) * task_.box_count + box;
  }

  __aicore__ inline void write_chunk(std::uint32_t first_row, std::uint32_t rows) {
    const auto slots = static_cast<std::int32_t>(rows * kDoubtStride);
    Floats doubts = doubts_out_.AllocTensor<float>();
    Duplicate(doubts, 0.0F, slots);
    Duplicate(tile_doubts_, 0.0F, slots);
    fetch_tile(0);
    for (std::uint32_t column = 0; column < task_.aligned_count; column += kTile) {
      if (column + kTile < task_.aligned_count) fetch_tile(column + kTile);
      const std::uint32_t width = smaller(kTile, task_.aligned_count - column);
      Floats extras = extras_in_.DeQue<float>();
      const ColumnBoxes columns = unpack_tile(extras, rounded_up(width, kFloatsPerRepeat));
      for (std::uint32_t row = 0; row < rows; ++row) {
        write_row(first_row + row, columns, column, width, tile_doubts_[row * kDoubtStride]);
      }
      extras_in_.FreeTensor(extras);
      Max(doubts, doubts, tile_doubts_, slots);
    }
    doubts_out_.EnQue(doubts);
    doubts = doubts_out_.DeQue<float>();
    if (task_.has_extras != 0) {
      const std::uint64_t offset = std::uint64_t{first_row - task_.first_row} * kDoubtStride;
      copy_out(at_.doubts + offset * sizeof(float), doubts, slots);
    }
    doubts_out_.FreeTensor(doubts);
  }

  /// Past the last box everything is 0, and class 0 suppresses nothing.
  __aicore__ inline void fetch_tile(std::uint32_t column) {
    const std::uint32_t count = smaller(kTile, task_.box_count - column);
    const LocalTensor<Bits> boxes = boxes_in_.AllocTensor<Bits>();
    const Floats extras = extras_in_.AllocTensor<float>();
    if (count % kFloatsPerRepeat != 0) {
      Duplicate(boxes, Bits{0}, kFields * kTile);
      Duplicate(extras, 0.0F, kLimit * kTile);
      synchronise<HardEvent::V_MTE2>(pipe_);
    }
    for (std::uint32_t field = 0; field < kFields; ++field) {
      if (!reads_field(field)) continue;
      copy_in(boxes[field * kTile], at_.boxes + index_of(field, column) * sizeof(T), count);
    }
    for (std::uint32_t extra = 0; extra < kLimit; ++extra) {
      if (!reads_extra(extra)) continue;
      copy_in(extras[extra * kTile], at_.extras + index_of(extra, column) * sizeof(float), count);
    }
    boxes_in_.EnQue(boxes);
    extras_in_.EnQue(extras);
  }

  __aicore__ static inline float scale_of(std::uint32_t field) {
    return field >= 3 && field <= 5 ? 0.5F : 1.0F;
  }

  __aicore__ inline ColumnBoxes unpack_tile(const Floats& extras, std::uint32_t count) {
    LocalTensor<T> boxes = boxes_in_.DeQue<T>();
    for (std::uint32_t field = 0; field < kFields; ++field) {
      if (!reads_field(field)) continue;
      Floats values = fields_[field];
      if constexpr (sizeof(T) == sizeof(float)) {
        values = boxes[field * kTile];
      } else {
        Cast(values, boxes[field * kTile], RoundMode::CAST_NONE, count);
      }
      Muls(fields_[field], values, scale_of(field), static_cast<std::int32_t>(count));
    }
    boxes_in_.FreeTensor(boxes);
    const ColumnBoxes columns{fields_[0],
                              fields_[1],
                              fields_[2],
                              fields_[3],
                              fields_[4],
                              fields_[5],
                              fields_[6],
                              extras[kClass * kTile],
                              extras[kTrust * kTile],
                              extras[kCos * kTile],
                              extras[kSin * kTile],
                              extras[kRadius * kTile]};
    tests_.set_count(count);
    if (task_.has_extras == 0) tests_.classify_by_sector(columns);
    return columns;
  }

  __aicore__ inline float field_of(std::uint32_t field, std::uint32_t box) const {
    if (!reads_field(field)) return 0;
    return static_cast<float>(global<T>(at_.boxes).GetValue(index_of(field, box))) *
           scale_of(field);
  }

  __aicore__ inline float extra_of(std::uint32_t extra, std::uint32_t box) const {
    return global<float>(at_.extras).GetValue(index_of(extra, box));
  }

  __aicore__ inline RowBox row_box(std::uint32_t box) const {
    const float x = field_of(0, box);
    const float y = field_of(1, box);
    const float yaw = field_of(6, box);
    if (task_.has_extras == 0) {
      return {{x, y, 0, 0, 0, 0, yaw, PairTests::class_by_sector(x, y), kTrusted, x, y, 0},
              task_.threshold_squared};
    }
    return {{x, y, field_of(2, box), field_of(3, box), field_of(4, box), field_of(5, box), yaw,
             extra_of(kClass, box), extra_of(kTrust, box), extra_of(kCos, box), extra_of(kSin, box),
             extra_of(kRadius, box)},
            extra_of(kLimit, box)};
  }

  __aicore__ inline void write_row(std::uint32_t row, const ColumnBoxes& columns,
                                   std::uint32_t column, std::uint32_t width, const Floats& doubt) {
    const std::uint64_t in_band = row - task_.first_row;
    if (task_.skips_rows != 0 && global<std::int16_t>(at_.wanted).GetValue(in_band) == 0) return;
    const Floats codes = tests_.judge(row_box(row), columns);
    if (row >= column && row < column + width) {
      synchronise<HardEvent::V_S>(pipe_);
      codes.SetValue(row - column, 1.0F);
      synchronise<HardEvent::S_V>(pipe_);
    }
    ReduceMax(doubt, codes, tests_.spare(), static_cast<std::int32_t>(width));

    LocalTensor<std::int16_t> values = row_out_.AllocTensor<std::int16_t>();
    Cast(values, codes, RoundMode::CAST_RINT, width);
    row_out_.EnQue(values);
    values = row_out_.DeQue<std::int16_t>();
    copy_out(at_.mask + (in_band * task_.aligned_count + column) * sizeof(std::int16_t), values,
             width);
    row_out_.FreeTensor(values);
  }

  TPipe& pipe_;
  const MaskTask& task_;
  MaskAddresses at_;
  PairTests tests_;
  TQue<TPosition::VECIN, 2> boxes_in_, extras_in_;
  TQue<TPosition::VECOUT, 1> row_out_, doubts_out_;
  Floats fields_[kFields];
  Floats tile_doubts_;
};

/// DrivingSDK's operator: raw float32 boxes, and -t² as the threshold.
__aicore__ inline void write_on_sight_mask(GM_ADDR boxes, GM_ADDR mask, std::uint32_t box_count,
                                           std::uint32_t aligned_count, std::uint32_t rows_per_core,
                                           float threshold) {
  const MaskTask task{PairTest::kOnSight, 1, box_count, aligned_count, rows_per_core, 0,
                      box_count,          0, 25.0F,     0.523598F,     0.0F,          0,
                      -threshold};
  TPipe pipe;
  MaskRows<float, std::uint32_t>(pipe, task, {boxes, nullptr, nullptr, mask, nullptr}).run();
}

}  // namespace sightline::ascend
