#include "kernels/cpu/dense_kernels.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "kernels/common/operation.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense_kernels.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sightline::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
HWY_INLINE hn::Vec<D> load(D d, const std::byte* elements, std::int64_t index) {
  return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(elements) + index);
}

/// A streamed store bypasses the caches, and must be aligned to the vector.
template <bool kStream = false, class V>
HWY_INLINE void store(V values, std::byte* elements, std::int64_t index) {
  const hn::DFromV<V> d;
  auto* const target = reinterpret_cast<hn::TFromV<V>*>(elements) + index;
  if constexpr (kStream) {
    hn::Stream(values, d, target);
  } else {
    hn::StoreU(values, d, target);
  }
}

template <class Lane>
constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(hn::ScalableTag<Lane>()));

/// Stores what Step makes of the inputs, in whole vectors of Step::Lane and then in single lanes.
template <class Step, class... Inputs>
HWY_INLINE void transform(std::byte* output, std::int64_t count, Inputs... inputs) {
  using Lane = typename Step::Lane;
  const hn::ScalableTag<Lane> whole;
  const hn::CappedTag<Lane, 1> single;
  constexpr std::int64_t kStep = kLanes<Lane>;
  std::int64_t i = 0;
  if constexpr (std::is_same_v<decltype(Step::apply(whole, i, inputs...)),
                               hn::Vec<hn::ScalableTag<Lane>>>) {
    // In place, the output is in the cache already.
    if (count * sizeof(Lane) >= kLeastStreamedBytes && ((inputs != output) && ...)) {
      for (; !is_aligned(output + i * sizeof(Lane), kStep * sizeof(Lane)); ++i) {
        store(Step::apply(single, i, inputs...), output, i);
      }
      for (; i + kStep <= count; i += kStep) {
        store</*kStream=*/true>(Step::apply(whole, i, inputs...), output, i);
      }
      hwy::FlushStream();
    }
  }
  for (; i + kStep <= count; i += kStep) store(Step::apply(whole, i, inputs...), output, i);
  for (; i < count; ++i) store(Step::apply(single, i, inputs...), output, i);
}

/// Leaves NaN and zero alone: x86 would change a signalling NaN, and Highway's scalar target -0.
template <class V>
HWY_INLINE V floor_lanes(V values) {
  return hn::IfThenElse(hn::Gt(hn::Abs(values), hn::Zero(hn::DFromV<V>())), hn::Floor(values),
                        values);
}

template <class Float>
struct FloorStep {
  using Lane = Float;

  template <class D>
  static HWY_INLINE auto apply(D d, std::int64_t index, const std::byte* input) {
    return floor_lanes(load(d, input, index));
  }
};

/// Floors a 16-bit float as the float32 that has the same sign, fraction and unbiased exponent.
/// That is not its value if it is a float16 subnormal, infinity or NaN, but it floors alike: the
/// first stays below 1, and the others become whole numbers that come back unchanged.
template <int kFractionBits, int kExponentBias>
struct FloorHalfStep {
  using Lane = std::int32_t;
  static constexpr int kShift = 23 - kFractionBits;

  template <class D>
  static HWY_INLINE auto apply(D d, std::int64_t index, const std::byte* input) {
    const hn::Rebind<std::uint16_t, D> halves;
    const hn::Rebind<float, D> floats;
    const auto zero = hn::Zero(d);
    const auto rebias = hn::Set(d, (127 - kExponentBias) << kFractionBits);

    const auto bits = hn::PromoteTo(d, load(halves, input, index));
    const auto sign = hn::And(bits, hn::Set(d, 0x8000));
    const auto magnitude = hn::Xor(bits, sign);
    const auto rebiased = hn::IfThenZeroElse(hn::Eq(magnitude, zero), hn::Add(magnitude, rebias));
    const auto wide = hn::Or(hn::ShiftLeft<16>(sign), hn::ShiftLeft<kShift>(rebiased));
    const auto whole = hn::BitCast(d, hn::Abs(floor_lanes(hn::BitCast(floats, wide))));
    const auto narrow = hn::Max(hn::Sub(hn::ShiftRight<kShift>(whole), rebias), zero);
    return hn::DemoteTo(halves, hn::Or(sign, narrow));
  }
};

template <class Step>
void floor_floats(const std::byte* input, std::byte* output, std::int64_t count) {
  transform<Step>(output, count, input);
}

template <class Bits>
void floor_integers(const std::byte* input, std::byte* output, std::int64_t count) {
  if (input != output) std::memcpy(output, input, count * sizeof(Bits));
}

/// A byte for each lane of `d`, widened.
template <class D>
HWY_INLINE hn::Vec<D> load_bytes(D d, const std::byte* bytes, std::int64_t index) {
  if constexpr (sizeof(hn::TFromD<D>) == 1) {
    return load(d, bytes, index);
  } else if constexpr (sizeof(hn::TFromD<D>) == 8) {
    return hn::PromoteTo(d, load_bytes(hn::Rebind<std::uint32_t, D>(), bytes, index));
  } else {
    return hn::PromoteTo(d, load(hn::Rebind<std::uint8_t, D>(), bytes, index));
  }
}

template <class Bits>
struct SelectStep {
  using Lane = Bits;

  template <class D>
  static HWY_INLINE auto apply(D d, std::int64_t index, const std::byte* condition,
                               const std::byte* a, const std::byte* b) {
    const auto is_false = hn::Eq(load_bytes(d, condition, index), hn::Zero(d));
    return hn::IfThenElse(is_false, load(d, b, index), load(d, a, index));
  }
};

template <class Bits>
void select(const std::byte* condition, const std::byte* a, const std::byte* b, std::byte* output,
            std::int64_t count) {
  transform<SelectStep<Bits>>(output, count, condition, a, b);
}

/// `count` is at least a vector of `d`. The input is read as four parts side by side, which keeps
/// more memory requests in flight. The parts may overlap, as seeing an element twice does no harm.
template <class D>
HWY_INLINE BitExtremes extremes_by_vectors(D d, const std::byte* input, std::int64_t count) {
  constexpr auto kStep = static_cast<std::int64_t>(hn::MaxLanes(D()));
  const hn::RebindToSigned<D> signs;
  auto unsigned_max = load(d, input, 0);
  auto signed_max = hn::BitCast(signs, unsigned_max);
  auto signed_min = signed_max;
  const std::int64_t part = round_up(count, 4 * kStep) / 4;
  const std::int64_t last_start = count - part;
  const std::int64_t starts[] = {0, std::min(part, last_start), std::min(2 * part, last_start),
                                 last_start};
  for (std::int64_t index = 0; index < part; index += kStep) {
    for (const std::int64_t start : starts) {
      const auto bits = load(d, input, start + index);
      unsigned_max = hn::Max(unsigned_max, bits);
      signed_max = hn::Max(signed_max, hn::BitCast(signs, bits));
      signed_min = hn::Min(signed_min, hn::BitCast(signs, bits));
    }
  }

  hn::TFromD<D> unsigned_maxima[kStep];
  hn::TFromD<decltype(signs)> signed_maxima[kStep];
  hn::TFromD<decltype(signs)> signed_minima[kStep];
  hn::StoreU(unsigned_max, d, unsigned_maxima);
  hn::StoreU(signed_max, signs, signed_maxima);
  hn::StoreU(signed_min, signs, signed_minima);
  BitExtremes found;
  for (std::int64_t lane = 0; lane < kStep; ++lane) {
    found.merge({signed_maxima[lane], signed_minima[lane], unsigned_maxima[lane]});
  }
  return found;
}

template <class Bits>
BitExtremes extremes(const std::byte* input, std::int64_t count) {
  if (count >= kLanes<Bits>) return extremes_by_vectors(hn::ScalableTag<Bits>(), input, count);
  return extremes_by_vectors(hn::CappedTag<Bits, 1>(), input, count);
}

template <bool kStream>
HWY_INLINE void pick_entry(const std::byte* input, const BytePicks& entry, std::byte* output) {
#if HWY_TARGET == HWY_SCALAR
  for (const std::uint8_t pick : entry.picks) *output++ = input[entry.source + pick];
#else
  const hn::FixedTag<std::uint8_t, BytePicks::kBytes> d;
  const auto window = load(d, input, entry.source);
  store<kStream>(hn::TableLookupBytes(window, hn::LoadU(d, entry.picks.data())), output, 0);
#endif
}

template <bool kStream>
void pick_bytes(const std::byte* input, const BytePicks* entries, std::byte* output,
                std::int64_t bytes) {
  std::byte* const last = output + bytes - BytePicks::kBytes;
  for (; output < last; output += BytePicks::kBytes) pick_entry<kStream>(input, *entries++, output);
  pick_entry<kStream>(input, *entries, last);
}

struct KernelsOfSize {
  template <class Bits>
  DenseKernels operator()(Bits /*zero*/) const {
    return {floor_integers<Bits>, extremes<Bits>, select<Bits>, pick_bytes<false>,
            pick_bytes<true>};
  }
};

}  // namespace

DenseKernels find_dense_kernels(DataType type) {
  DenseKernels kernels = visit_size(static_cast<std::int64_t>(size_of(type)), KernelsOfSize());
  if (type == DataType::kFloat16) kernels.floor = floor_floats<FloorHalfStep<10, 15>>;
  if (type == DataType::kBFloat16) kernels.floor = floor_floats<FloorHalfStep<7, 127>>;
  if (type == DataType::kFloat32) kernels.floor = floor_floats<FloorStep<float>>;
  if (type == DataType::kFloat64) kernels.floor = floor_floats<FloorStep<double>>;
  return kernels;
}

}  // namespace sightline::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sightline::cpu {

HWY_EXPORT(find_dense_kernels);

DenseKernels dense_kernels(DataType type) { return HWY_DYNAMIC_DISPATCH(find_dense_kernels)(type); }

}  // namespace sightline::cpu
#endif
