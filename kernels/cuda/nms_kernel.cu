// Greedy NMS without its loop. A box's partners are the better boxes that would suppress it. It is
// suppressed once a partner is kept, and kept once all partners are suppressed, so rounds in which
// every box looks at its partners reach the greedy result. One thread finishes the longest chains.
#include "kernels/cuda/nms_kernel.hpp"

#include <type_traits>

#include "core/errors.hpp"
#include "kernels/common/score_key.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/pair_boxes.hpp"
#include "kernels/cuda/sorter.hpp"

namespace sightline::cuda {
namespace {

/// A round costs a launch, and settles one more link of every chain.
constexpr int kRounds = 8;

/// Both sort behind every score's key.
constexpr std::uint64_t kInvalidKey = kNanKey - 1;
constexpr std::uint64_t kUnfitLabelKey = kNanKey;
constexpr int kKeyBits = 32;

/// The states of a box. Finding a partner raises the first to the second.
constexpr std::int32_t kKept = 0;
constexpr std::int32_t kUndecided = 1;
constexpr std::int32_t kSuppressed = 2;

using Word = std::uint32_t;
constexpr std::int32_t kWordBits = 32;

constexpr std::int32_t words_for(std::int32_t bits) { return (bits + kWordBits - 1) / kWordBits; }

/// `word` is not 0.
SIGHTLINE_PORTABLE std::int32_t lowest_bit(Word word) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(word)) - 1;
#else
  return __builtin_ctz(word);
#endif
}

/// Sets a bit that is clear, in a set whose words lie `stride` apart.
SIGHTLINE_PORTABLE void add_bit(Word* words, std::int64_t stride, std::int32_t bit) {
  atomic_add(words + bit / kWordBits * stride, Word{1} << (bit % kWordBits));
}

/// The caller's candidates.
struct Input {
  BoxesView boxes;
  const void* scores;
  DataType score_type;
  std::int64_t score_stride;
  /// Null for no labels.
  const void* labels;
  DataType label_type;
  std::int64_t label_stride;

  struct Label {
    std::int32_t value;
    bool fits;
  };

  SIGHTLINE_PORTABLE Label label(std::int64_t index) const {
    if (labels == nullptr) return {0, true};
    return visit_type(label_type, [&](auto element) {
      using T = decltype(element);
      Label read{0, false};
      if constexpr (std::is_integral_v<T>) {
        const T value = static_cast<const T*>(labels)[index * label_stride];
        read = {static_cast<std::int32_t>(value), fits_int32(value)};
      }
      return read;
    });
  }
};

Input input_of(const CandidatesView& candidates) {
  const ConstTensorView& scores = candidates.scores;
  const ConstTensorView& labels = candidates.labels;
  return {candidates.boxes, scores.data, scores.type,      scores.strides[0],
          labels.data,      labels.type, labels.strides[0]};
}

/// A bit for each pair of a box and a better one. Boxes are named by rank, and neighbouring ranks
/// have neighbouring words.
struct Partners {
  std::int32_t count;
  /// [words_for(count), count]. Only the words that are not 0 are written.
  Word* words;
  /// [words_for(words_for(count)), count]: which those are.
  Word* written;

  /// Visits a box's partners, best first, and returns the first that is `wanted`, or -1.
  template <class Wanted>
  SIGHTLINE_PORTABLE std::int32_t find(std::int32_t rank, const Wanted& wanted) const {
    for (std::int32_t group = 0; group < words_for(words_for(rank)); ++group) {
      for (Word used = written[group * count + rank]; used != 0; used &= used - 1) {
        const std::int32_t word = group * kWordBits + lowest_bit(used);
        for (Word bits = words[word * count + rank]; bits != 0; bits &= bits - 1) {
          const std::int32_t partner = word * kWordBits + lowest_bit(bits);
          if (wanted(partner)) return partner;
        }
      }
    }
    return -1;
  }

  /// What the partners' states make of an undecided box.
  SIGHTLINE_PORTABLE std::int32_t settle(std::int32_t rank, const std::int32_t* states) const {
    bool must_wait = false;
    const std::int32_t kept = find(rank, [&](std::int32_t partner) {
      must_wait = must_wait || states[partner] == kUndecided;
      return states[partner] == kKept;
    });
    if (kept >= 0) return kSuppressed;
    return must_wait ? kUndecided : kKept;
  }
};

struct Totals {
  std::int32_t valid;
  bool labels_fit;
};

struct MakeKeys {
  Input input;
  Metric metric;
  Pairs ranking;

  SIGHTLINE_PORTABLE void operator()(std::int64_t index) const {
    const std::uint32_t key =
        score_key(float_at(input.scores, input.score_type, index * input.score_stride));
    const bool valid = key != kNanKey && read_box(input.boxes, metric, index).valid;
    const std::uint64_t own = valid ? key : kInvalidKey;
    ranking.keys[index] = input.label(index).fits ? own : kUnfitLabelKey;
    ranking.values[index] = static_cast<std::int32_t>(index);
  }
};

/// A thread for each box. The best are prepared, and what the later kernels add to is cleared. An
/// invalid box among them has no partner, is nobody's, and is not read by the host.
struct StageBoxes {
  Input input;
  Pairs ranked;
  PairBoxes staged;
  Partners partners;
  std::int32_t* states;
  Word* undecided;
  Totals* totals;

  SIGHTLINE_PORTABLE bool is_valid(std::int32_t rank) const {
    return rank < input.boxes.count && ranked.keys[rank] < kInvalidKey;
  }

  SIGHTLINE_PORTABLE void operator()(std::int64_t thread) const {
    const auto rank = static_cast<std::int32_t>(thread);
    const bool valid = is_valid(rank);
    if (valid && !is_valid(rank + 1)) totals->valid = rank + 1;
    if (!valid && rank == 0) totals->valid = 0;
    if (rank == input.boxes.count - 1) totals->labels_fit = ranked.keys[rank] != kUnfitLabelKey;
    if (rank >= partners.count) return;

    const std::int32_t index = ranked.values[rank];
    staged.set(rank, {read_box(input.boxes, staged.rule.metric, index).box, valid},
               input.label(index).value);
    states[rank] = kKept;
    for (std::int32_t group = 0; group < words_for(words_for(rank)); ++group) {
      partners.written[group * partners.count + rank] = 0;
    }
    if (rank % kWordBits == 0) undecided[rank / kWordBits] = 0;
  }
};

/// A thread for each word. It tests all discs first, so that a warp's threads reach the costly
/// test together.
struct FindPartners {
  PairBoxes staged;
  Partners partners;
  std::int32_t* states;

  SIGHTLINE_PORTABLE void operator()(std::int64_t thread) const {
    const std::int32_t word = static_cast<std::int32_t>(thread) / partners.count;
    const std::int32_t rank = static_cast<std::int32_t>(thread) % partners.count;
    const std::int32_t first = word * kWordBits;
    const Disc own = staged.discs[rank];
    Word near = 0;
    for (std::int32_t bit = 0; bit < kWordBits && first + bit < rank; ++bit) {
      near |= static_cast<Word>(own.meets(staged.discs[first + bit])) << bit;
    }
    Word found = 0;
    for (; near != 0; near &= near - 1) {
      const std::int32_t bit = lowest_bit(near);
      found |= static_cast<Word>(staged.suppress(rank, first + bit)) << bit;
    }
    if (found == 0) return;
    partners.words[thread] = found;
    add_bit(partners.written + rank, partners.count, word);
    atomic_max(states + rank, kUndecided);
  }
};

struct SettleRound {
  Partners partners;
  const std::int32_t* before;
  std::int32_t* after;
  /// Null but in the last round.
  Word* undecided;

  SIGHTLINE_PORTABLE void operator()(std::int64_t thread) const {
    const auto rank = static_cast<std::int32_t>(thread);
    const std::int32_t state =
        before[rank] == kUndecided ? partners.settle(rank, before) : before[rank];
    after[rank] = state;
    if (state == kUndecided && undecided != nullptr) add_bit(undecided, 1, rank);
  }
};

/// One thread. It goes by rank, so each box's partners are settled before it.
struct SettleRest {
  Partners partners;
  const Word* undecided;
  std::int32_t* states;

  SIGHTLINE_PORTABLE void operator()(std::int64_t /*thread*/) const {
    for (std::int32_t word = 0; word < words_for(partners.count); ++word) {
      for (Word bits = undecided[word]; bits != 0; bits &= bits - 1) {
        const std::int32_t rank = word * kWordBits + lowest_bit(bits);
        states[rank] = partners.settle(rank, states);
      }
    }
  }
};

/// Writes straight into the host's memory.
struct WriteFates {
  Partners partners;
  const std::int32_t* states;
  const std::int32_t* indices;
  Fate* fates;

  SIGHTLINE_PORTABLE void operator()(std::int64_t thread) const {
    const auto rank = static_cast<std::int32_t>(thread);
    const auto is_kept = [&](std::int32_t box) { return states[box] == kKept; };
    fates[rank] = {indices[rank], is_kept(rank) ? -1 : partners.find(rank, is_kept)};
  }
};

class CudaNmsKernel final : public NmsKernel {
 public:
  explicit CudaNmsKernel(const Stream& stream) : stream_(stream) {}

  Status reserve(std::int32_t boxes, std::int32_t selected, int class_thresholds) override {
    const std::int64_t ranks = selected;
    for (int side = 0; side < 2; ++side) {
      SIGHTLINE_TRY(keys_[side].reserve(boxes));
      SIGHTLINE_TRY(indices_[side].reserve(boxes));
      SIGHTLINE_TRY(states_[side].reserve(ranks));
    }
    SIGHTLINE_TRY(sorter_.reserve(boxes));
    SIGHTLINE_TRY(thresholds_.reserve(class_thresholds));
    SIGHTLINE_TRY(discs_.reserve(ranks));
    SIGHTLINE_TRY(shapes_.reserve(ranks));
    SIGHTLINE_TRY(words_.reserve(ranks * words_for(selected)));
    SIGHTLINE_TRY(written_.reserve(ranks * words_for(words_for(selected))));
    SIGHTLINE_TRY(undecided_.reserve(words_for(selected)));
    SIGHTLINE_TRY(fates_.reserve(ranks));
    return totals_.reserve(1);
  }

  Result<Fates> run(const CandidatesView& candidates, const PairRule& rule,
                    std::int32_t selected) override {
    const Partners partners{selected, words_.data(), written_.data()};
    const Status begun = find_partners(input_of(candidates), rule, partners);
    const Status enqueued = begun.ok() ? settle(partners) : begun;
    // Also after a failure, so that nothing reads the caller's memory once this returns.
    const Status finished = stream_.synchronize();
    SIGHTLINE_TRY(enqueued);
    SIGHTLINE_TRY(finished);
    return Fates{fates_.data(), totals_.data()->valid, totals_.data()->labels_fit};
  }

 private:
  Pairs ranking(int side) const { return {keys_[side].data(), indices_[side].data()}; }

  Status find_partners(const Input& input, const PairRule& rule, const Partners& partners) {
    const auto count = static_cast<std::int32_t>(input.boxes.count);
    PairBoxes staged{rule, discs_.data(), shapes_.data()};
    staged.rule.class_thresholds = thresholds_.data();
    SIGHTLINE_TRY(thresholds_.upload(rule.class_thresholds, rule.class_count));
    SIGHTLINE_TRY(launch(stream_, count, MakeKeys{input, rule.metric, ranking(0)}));
    SIGHTLINE_TRY(sorter_.sort(ranking(0), ranking(1), count, kKeyBits));
    SIGHTLINE_TRY(launch(stream_, count,
                         StageBoxes{input, ranking(1), staged, partners, states_[0].data(),
                                    undecided_.data(), totals_.data()}));
    return launch(stream_, std::int64_t{partners.count} * words_for(partners.count),
                  FindPartners{staged, partners, states_[0].data()});
  }

  Status settle(const Partners& partners) const {
    for (int round = 1; round <= kRounds; ++round) {
      SIGHTLINE_TRY(
          launch(stream_, partners.count,
                 SettleRound{partners, states_[1 - round % 2].data(), states_[round % 2].data(),
                             round == kRounds ? undecided_.data() : nullptr}));
    }
    std::int32_t* const states = states_[kRounds % 2].data();
    SIGHTLINE_TRY(launch(stream_, 1, SettleRest{partners, undecided_.data(), states}));
    return launch(stream_, partners.count,
                  WriteFates{partners, states, indices_[1].data(), fates_.data()});
  }

  const Stream& stream_;
  /// Before and after the sort.
  Array<std::uint64_t> keys_[2]{Array<std::uint64_t>(stream_), Array<std::uint64_t>(stream_)};
  Array<std::int32_t> indices_[2]{Array<std::int32_t>(stream_), Array<std::int32_t>(stream_)};
  Sorter sorter_{stream_};
  Array<ClassThreshold> thresholds_{stream_};
  Array<Disc> discs_{stream_};
  Array<Shape> shapes_{stream_};
  Array<Word> words_{stream_};
  Array<Word> written_{stream_};
  /// A round reads one and writes the other.
  Array<std::int32_t> states_[2]{Array<std::int32_t>(stream_), Array<std::int32_t>(stream_)};
  Array<Word> undecided_{stream_};
  MappedArray<Fate> fates_{stream_};
  MappedArray<Totals> totals_{stream_};
};

}  // namespace

std::unique_ptr<NmsKernel> make_nms_kernel(const Stream& stream) {
  return std::make_unique<CudaNmsKernel>(stream);
}

}  // namespace sightline::cuda
