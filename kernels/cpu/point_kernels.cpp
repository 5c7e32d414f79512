#include "kernels/cpu/point_kernels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/point_access.hpp"
#include "sightline/sensors.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/point_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/point_records-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sightline::cpu::HWY_NAMESPACE::point_blocks {

// Plain loops over a block have no branches, and the compiler turns them into vector instructions.
constexpr int kBlock = 256;
/// So few that the arithmetic of one piece overlaps the stores of the last.
constexpr int kSweepPiece = 64;

/// A piece of a cloud that stays in the cache from one step to the next.
template <int kColumns>
struct Columns {
  HWY_ALIGN float of[kColumns][kBlock];
};
using Block = Columns<kRecordFields>;

/// Whether the records are 4 or 5 float32 values that start with the cloud's fields.
HWY_INLINE bool has_plain_records(const PointsView& points) {
  bool is_plain = (points.step == 16 || points.step == 20) &&
                  points.field_count > kIntensityField &&
                  points.field_count * std::int64_t{4} <= points.step &&
                  reinterpret_cast<std::uintptr_t>(points.data) % alignof(float) == 0;
  for (int field = 0; field < points.field_count; ++field) {
    is_plain = is_plain && points.fields[field].type == DataType::kFloat32 &&
               points.fields[field].offset == std::int64_t{4} * field;
  }
  return is_plain;
}

template <int kWidth, int kFields>
HWY_INLINE void split_records(const PointsView& points, std::int64_t first, int count,
                              Block& block) {
  const float* const records = static_cast<const float*>(points.data) + first * kWidth;
  // A cloud is larger than the caches, so the next block is fetched meanwhile.
  const std::int64_t ahead = first + count + kBlock <= points.count ? kBlock * kWidth : 0;
  for (std::int64_t i = 0; i < count; i += point_records::kPoints) {
    for (int value = 0; value < point_records::kPoints * kWidth; value += 16) {
      __builtin_prefetch(records + i * kWidth + ahead + value);
    }
    point_records::split<kWidth, kFields>(records + i * kWidth, block.of[0] + i, kBlock);
  }
}

/// Fills a column for each of the cloud's fields, of which it has at most five.
HWY_NOINLINE void read_block(const PointsView& points, std::int64_t first, int count,
                             Block& block) {
  int done = 0;
  if (has_plain_records(points)) {
    // The last record may end with its last field.
    done = count - static_cast<int>(first + count == points.count);
    done -= done % point_records::kPoints;
    if (points.step == 16) {
      split_records<4, 4>(points, first, done, block);
    } else if (points.field_count == 4) {
      split_records<5, 4>(points, first, done, block);
    } else {
      split_records<5, 5>(points, first, done, block);
    }
  }
  for (int field = 0; field < points.field_count && done < count; ++field) {
    read_point_field(points, field, first + done, count - done, block.of[field] + done);
  }
}

/// The same, with positions that count from `anchor`.
void read_from_anchor(const PointsView& points, std::int64_t first, int count,
                      const std::array<double, 3>& anchor, Block& block) {
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = 0; i < count; ++i) {
      block.of[axis][i] = anchored(point_value<double>(points, first + i, axis), anchor[axis]);
    }
  }
  for (int field = kIntensityField; field < points.field_count; ++field) {
    read_point_field(points, field, first, count, block.of[field]);
  }
}

HWY_INLINE void move_points(const RigidTransform& transform, const float* HWY_RESTRICT x,
                            const float* HWY_RESTRICT y, const float* HWY_RESTRICT z, int count,
                            Columns<3>& moved) {
  for (int i = 0; i < count; ++i) {
    moved.of[0][i] = transform.apply(0, x[i], y[i], z[i]);
    moved.of[1][i] = transform.apply(1, x[i], y[i], z[i]);
    moved.of[2][i] = transform.apply(2, x[i], y[i], z[i]);
  }
}

HWY_INLINE void read_scan(const ScanRule& rule, const PointsView& points, std::int64_t first,
                          int count, Block& block) {
  if (rule.anchor) return read_from_anchor(points, first, count, *rule.anchor, block);
  read_block(points, first, count, block);
}

HWY_INLINE void tally_intensities(const PointScreen screen, const Block& block, int count,
                                  ScreenTally& tally) {
  ScreenTally found = tally;
  for (int i = 0; i < count; ++i) {
    const float intensity = block.of[kIntensityField][i];
    found.far_off += static_cast<int>(screen.is_far_off(intensity));
    found.bright += static_cast<int>(screen.is_bright(intensity));
    found.faint += static_cast<int>(screen.is_faint(intensity));
  }
  tally = found;
}

/// `condition ? a : b` without a branch.
HWY_INLINE float chosen(bool condition, float a, float b) {
  const std::uint32_t mask = 0U - static_cast<std::uint32_t>(condition);
  return bit_cast<float>((bit_cast<std::uint32_t>(a) & mask) |
                         (bit_cast<std::uint32_t>(b) & ~mask));
}

/// One block of a scan on its way into the rig's frame, in place. A dropped point gets NaN for x.
class Mounting {
 public:
  HWY_INLINE Mounting(const MountRule& rule, Block& block, int count, MountTally& tally)
      : rule_(rule), block_(block), count_(count), tally_(tally) {}

  /// `first` is the block's first point in the scan.
  HWY_INLINE void run(std::int64_t first) {
    const ScanRule& scan = rule_.scan;
    screen();
    const float scale = scan.intensity_scale;
    for (int i = 0; i < count_; ++i) block_.of[kIntensityField][i] *= scale;
    if (scan.ego_range && !scan.ego_is_in_model_frame) drop_ego(*scan.ego_range, block_.of);
    if (scan.moves()) place(scan.model_from_sensor);
    if (scan.ego_range && scan.ego_is_in_model_frame) drop_ego(*scan.ego_range, in_model_frame());
    if (rule_.motion) correct(*rule_.motion, first);
  }

 private:
  using Positions = const float (*)[kBlock];
  static constexpr float kDropped = std::numeric_limits<float>::quiet_NaN();

  HWY_INLINE void screen() {
    auto& [x, y, z, intensity, time_lag] = block_.of;
    std::array<float, 3> sensor{};
    for (int axis = 0; axis < 3 && rule_.scan.anchor; ++axis) {
      sensor[axis] = anchored(0, (*rule_.scan.anchor)[axis]);
    }
    int no_returns = 0;
    for (int i = 0; i < count_; ++i) {
      const bool is_missing = is_no_return(x[i] - sensor[0], y[i] - sensor[1], z[i] - sensor[2]);
      no_returns += static_cast<int>(is_missing);
      x[i] = chosen(is_missing, kDropped, x[i]);
    }
    tally_.screen.no_returns += no_returns;
    if (rule_.screen.reads_time_lag) {
      for (int i = 0; i < count_; ++i) x[i] = chosen(0 * time_lag[i] != 0, kDropped, x[i]);
    }
    if (!rule_.screen.reads_intensity) return;
    for (int i = 0; i < count_; ++i) x[i] = chosen(0 * intensity[i] != 0, kDropped, x[i]);
    tally_intensities(rule_.screen, block_, count_, tally_.screen);
  }

  HWY_INLINE void drop_ego(const std::array<float, 6> range, Positions at) {
    HWY_ALIGN float kept[kBlock];
    int dropped = 0;
    for (int i = 0; i < count_; ++i) {
      const bool is_inside = is_in_ego_box(range, at[0][i], at[1][i], at[2][i]);
      dropped += static_cast<int>(is_inside);
      kept[i] = chosen(is_inside, kDropped, block_.of[0][i]);
    }
    tally_.ego += dropped;
    std::copy_n(kept, count_, block_.of[0]);
  }

  HWY_INLINE void place(const RigidTransform transform) {
    for (int i = 0; i < count_; ++i) {
      const double x = block_.of[0][i];
      const double y = block_.of[1][i];
      const double z = block_.of[2][i];
      for (int axis = 0; axis < 3; ++axis) block_.of[axis][i] = transform.apply(axis, x, y, z);
    }
  }

  HWY_INLINE Positions in_model_frame() {
    if (rule_.model_from_rig.is_identity()) return block_.of;
    move_points(rule_.model_from_rig, block_.of[0], block_.of[1], block_.of[2], count_, moved_);
    return moved_.of;
  }

  /// From the scan's stamp.
  HWY_INLINE void read_seconds(std::int64_t first, float* HWY_RESTRICT seconds) const {
    const PointTimes& times = rule_.times;
    if (times.data == nullptr) return std::fill(seconds, seconds + count_, 0.0F);
    const char* const source = static_cast<const char*>(times.data) + first * times.step;
    switch (times.type) {
      case DataType::kFloat32:
        return read_seconds_of<float>(source, seconds);
      case DataType::kUint32:
        return read_seconds_of<std::uint32_t>(source, seconds);
      case DataType::kFloat64:
        return read_seconds_of<double>(source, seconds);
      default:
        break;
    }
    const PointsView column = time_column(times, first + count_);
    for (int i = 0; i < count_; ++i) {
      seconds[i] = widen(rule_.time_scale.seconds(point_value<double>(column, first + i, 0)));
    }
  }

  /// The values are first brought side by side, so that the arithmetic is on vectors.
  template <class T>
  HWY_INLINE void read_seconds_of(const char* source, float* HWY_RESTRICT seconds) const {
    HWY_ALIGN T values[kBlock];
    const std::int64_t step = rule_.times.step;
    if (step != sizeof(T)) {
      for (int i = 0; i < count_; ++i) values[i] = load_unaligned<T>(source + i * step);
      source = reinterpret_cast<const char*>(values);
    }
    const TimeScale scale = rule_.time_scale;
    for (std::ptrdiff_t i = 0; i < count_; ++i) {
      seconds[i] = widen(scale.seconds(load_unaligned<T>(source + i * sizeof(T))));
    }
  }

  HWY_INLINE void correct(const ScrewMotion motion, std::int64_t first) {
    HWY_ALIGN float seconds[kBlock];
    read_seconds(first, seconds);
    auto& [x, y, z, intensity, time_lag] = block_.of;
    const float offset = rule_.offset;
    int untimely = 0;
    for (int i = 0; i < count_; ++i) {
      const bool is_finite = 0 * x[i] * y[i] * z[i] * seconds[i] == 0;
      untimely += static_cast<int>(is_finite) &
                  static_cast<int>(std::abs(seconds[i]) > static_cast<float>(kMaxPointTime));
      seconds[i] += offset;
    }
    tally_.untimely += untimely;
    if (rule_.vehicle_range) {
      const std::array<float, 6> range = *rule_.vehicle_range;
      const Positions at = rule_.vehicle_is_in_model_frame ? in_model_frame() : block_.of;
      for (int i = 0; i < count_; ++i) {
        seconds[i] = chosen(is_in_ego_box(range, at[0][i], at[1][i], at[2][i]), 0, seconds[i]);
      }
    }
    for (int i = 0; i < count_; ++i) {
      const ScrewMotion::Vector moved = motion.apply({x[i], y[i], z[i]}, seconds[i]);
      x[i] = moved[0];
      y[i] = moved[1];
      z[i] = moved[2];
    }
  }

  const MountRule& rule_;
  Block& block_;
  const int count_;
  MountTally& tally_;
  Columns<3> moved_;
};

/// Which points of a block are left.
class Selection {
 public:
  /// Starts with those whose position is finite.
  HWY_INLINE Selection(const Block& block, int count) : count_(count) {
    int left = 0;
    for (int i = 0; i < count; ++i) {
      // Zero times a coordinate is NaN unless that is finite.
      stays_[i] = static_cast<int>(0 * block.of[0][i] * block.of[1][i] * block.of[2][i] == 0);
      left += stays_[i];
    }
    left_ = left;
  }

  HWY_INLINE int left() const { return left_; }

  HWY_INLINE void drop_inside(const std::array<float, 6> range, const float* x, const float* y,
                              const float* z) {
    int left = 0;
    for (int i = 0, count = count_; i < count; ++i) {
      stays_[i] &= 1 - static_cast<int>(is_in_ego_box(range, x[i], y[i], z[i]));
      left += stays_[i];
    }
    left_ = left;
  }

  HWY_INLINE void mark(std::uint8_t* HWY_RESTRICT flags) const {
    for (int i = 0, count = count_; i < count; ++i) flags[i] = static_cast<std::uint8_t>(stays_[i]);
  }

  /// Each column of `to` has room for the whole block.
  template <std::size_t kColumns>
  HWY_INLINE void copy(const std::array<const float*, kColumns> from,
                       const std::array<float*, kColumns> to) const {
    if (left_ == count_) {
      for (std::size_t c = 0; c < kColumns; ++c) std::copy_n(from[c], count_, to[c]);
      return;
    }
    // Every point is written, and the next overwrites a dropped one.
    for (std::int64_t i = 0, next = 0, count = count_; i < count; next += stays_[i++]) {
      for (std::size_t c = 0; c < kColumns; ++c) to[c][next] = from[c][i];
    }
  }

  /// Returns how many records it wrote.
  HWY_INLINE int write(std::array<const float*, kRecordFields> columns, float* records) const {
    Block closed;
    if (left_ != count_) {
      copy(columns, {closed.of[0], closed.of[1], closed.of[2], closed.of[3], closed.of[4]});
      std::copy_n(closed.of, kRecordFields, columns.begin());
    }
    point_records::join(columns, left_, records);
    return left_;
  }

 private:
  /// 0 or 1.
  HWY_ALIGN std::int32_t stays_[kBlock];
  int count_;
  int left_;
};

}  // namespace sightline::cpu::HWY_NAMESPACE::point_blocks

namespace sightline::cpu::HWY_NAMESPACE {

/// `mount` and `tally` are both null, or neither.
ScanCounts write_scan_blocks(const ScanRule& rule, PointsView points, float* records,
                             const SweepColumns* memory, std::uint8_t* kept, const MountRule* mount,
                             MountTally* tally) {
  points.field_count = std::min(points.field_count, kRecordFields - (rule.keeps_time_lag ? 0 : 1));
  const RigidTransform transform = rule.model_from_sensor;
  const bool moves = rule.moves();
  point_blocks::Block block{};  // Columns that the cloud does not fill stay 0.
  point_blocks::Columns<3> moved;
  const auto* const model = moves ? moved.of : block.of;
  const auto* const ego = rule.ego_is_in_model_frame ? model : block.of;
  float* const intensity = block.of[kIntensityField];
  const std::array<const float*, kRecordFields> output{model[0], model[1], model[2], intensity,
                                                       block.of[kTimeLagField]};
  ScanCounts counts;
  for (std::int64_t first = 0; first < points.count; first += point_blocks::kBlock) {
    const auto count =
        static_cast<int>(std::min<std::int64_t>(point_blocks::kBlock, points.count - first));
    point_blocks::read_scan(mount != nullptr ? mount->scan : rule, points, first, count, block);
    if (mount != nullptr) point_blocks::Mounting(*mount, block, count, *tally).run(first);
    const float scale = rule.intensity_scale;
    for (int i = 0; i < count; ++i) intensity[i] *= scale;
    if (moves) {
      point_blocks::move_points(transform, block.of[0], block.of[1], block.of[2], count, moved);
    }

    point_blocks::Selection selection(block, count);
    counts.finite += selection.left();
    if (rule.cuts_ego) selection.drop_inside(*rule.ego_range, ego[0], ego[1], ego[2]);
    counts.written += selection.write(output, records + counts.written * kRecordFields);
    if (kept != nullptr) selection.mark(kept + first);
    if (memory == nullptr) continue;
    if (rule.ego_range && !rule.cuts_ego) {
      selection.drop_inside(*rule.ego_range, ego[0], ego[1], ego[2]);
    }
    selection.copy({block.of[0], block.of[1], block.of[2], intensity},
                   columns_from(*memory, counts.remembered));
    counts.remembered += selection.left();
  }
  return counts;
}

void write_sweep_blocks(const RigidTransform transform, const SweepColumns& sweep,
                        std::int64_t count, float time_lag, float* records) {
  using point_blocks::kSweepPiece;
  point_blocks::Columns<3> moved;
  HWY_ALIGN float lags[kSweepPiece];
  std::fill_n(lags, kSweepPiece, time_lag);
  for (std::int64_t first = 0; first < count; first += kSweepPiece) {
    const auto piece = static_cast<int>(std::min<std::int64_t>(kSweepPiece, count - first));
    const SweepColumns from = columns_from(sweep, first);
    point_blocks::move_points(transform, from[0], from[1], from[2], piece, moved);
    point_records::join({moved.of[0], moved.of[1], moved.of[2], from[3], lags}, piece,
                        records + first * kRecordFields);
  }
}

ScreenFindings inspect_blocks(const PointScreen screen, PointsView points, std::int64_t first,
                              std::int64_t end) {
  points.field_count =
      std::min(points.field_count, kRecordFields - (screen.reads_time_lag ? 0 : 1));
  point_blocks::Block block;
  ScreenTally tally{};
  int drops = 0;
  for (; first < end; first += point_blocks::kBlock) {
    const auto count = static_cast<int>(std::min<std::int64_t>(point_blocks::kBlock, end - first));
    point_blocks::read_block(points, first, count, block);
    for (int i = 0; i < count; ++i) {
      drops |= static_cast<int>(is_no_return(block.of[0][i], block.of[1][i], block.of[2][i]));
    }
    for (int i = 0, read = screen.reads_intensity ? count : 0; i < read; ++i) {
      drops |= static_cast<int>(0 * block.of[kIntensityField][i] != 0);
    }
    if (screen.reads_intensity) point_blocks::tally_intensities(screen, block, count, tally);
    for (int i = 0, read = screen.reads_time_lag ? count : 0; i < read; ++i) {
      drops |= static_cast<int>(0 * block.of[kTimeLagField][i] != 0);
    }
  }
  return {tally, drops != 0};
}

}  // namespace sightline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sightline::cpu {

HWY_EXPORT(write_scan_blocks);
HWY_EXPORT(write_sweep_blocks);
HWY_EXPORT(inspect_blocks);

ScanCounts write_scan(const ScanRule& rule, const PointsView& points, float* records,
                      const SweepColumns* memory, std::uint8_t* kept) {
  return HWY_DYNAMIC_DISPATCH(write_scan_blocks)(rule, points, records, memory, kept, nullptr,
                                                 nullptr);
}

ScanCounts write_mounted_scan(const MountRule& mount, const ScanRule& rule,
                              const PointsView& points, float* records, const SweepColumns* memory,
                              std::uint8_t* kept, MountTally& tally) {
  tally = {};
  return HWY_DYNAMIC_DISPATCH(write_scan_blocks)(rule, points, records, memory, kept, &mount,
                                                 &tally);
}

void write_sweep(const RigidTransform& transform, const SweepColumns& sweep, std::int64_t count,
                 float time_lag, float* records) {
  HWY_DYNAMIC_DISPATCH(write_sweep_blocks)(transform, sweep, count, time_lag, records);
}

ScreenFindings inspect_points(const PointScreen& screen, const PointsView& points,
                              std::int64_t first, std::int64_t end) {
  return HWY_DYNAMIC_DISPATCH(inspect_blocks)(screen, points, first, end);
}

}  // namespace sightline::cpu
#endif
