#include "kernels/cpu/head_kernel.hpp"

#include <algorithm>

#include "core/scratch.hpp"
#include "kernels/common/head_boxes.hpp"
#include "kernels/common/score_key.hpp"
#include "kernels/cpu/best_slots.hpp"
#include "kernels/cpu/score_scan.hpp"

namespace sightline::cpu {
namespace {

class CpuHeadKernel final : public HeadKernel {
 public:
  // Pages that no frame needs are never touched.
  explicit CpuHeadKernel(const HeadPlan& plan) : plan_(plan) {
    const std::int32_t room = plan.slot_count() + 1;
    slots_.reserve(room);
    raw_scores_.reserve(room);
    if (plan.top_k == plan.slot_count()) return;
    scratch_.reserve(room);
    chosen_.reserve(room);
    places_.reserve(2 * std::int64_t{plan.top_k});
  }

  Status run(const TaskMaps* maps, std::int64_t room, Candidates& candidates,
             SlotCounts& counts) override {
    maps_ = maps;
    room_ = room;
    const int together = plan_.top_k_per_task ? 1 : plan_.task_count;
    for (int first = 0; first < plan_.task_count; first += together) {
      PassingSlots passing{slots_.data(), raw_scores_.data()};
      for (int task = first; task < first + together; ++task) {
        scan_scores(plan_, maps[task], task, passing);
      }
      counts[Verdict::kInvalid] += passing.invalid;
      counts.beyond_top_k += passing.count - decode_best(passing, candidates, counts);
    }
    return {};
  }

 private:
  /// Returns how many slots were visited.
  std::int32_t decode_best(const PassingSlots& passing, Candidates& candidates,
                           SlotCounts& counts) {
    if (passing.count <= plan_.top_k) {
      decode(passing.slots, passing.count, candidates, counts);
      return passing.count;
    }
    if (plan_.top_k == 0) return 0;
    const SlotCounts before = counts;
    const std::int64_t stored = candidates.size();
    choose(passing, plan_.top_k);
    if (decode(chosen_.data(), plan_.top_k, candidates, counts)) return plan_.top_k;

    counts = before;
    shorten(candidates, stored);
    const std::int32_t visited = choose_with_replacements(passing);
    decode(chosen_.data(), visited, candidates, counts);
    return visited;
  }

  void choose(const PassingSlots& passing, std::int32_t count) {
    if (count == passing.count) {
      std::copy_n(passing.slots, count, chosen_.data());
    } else {
      choose_best_slots(plan_, passing, count, scratch_.data(), chosen_.data());
    }
  }

  /// For when some of the best take no place. Looks at ever more slots until top_k do, then chooses
  /// those and all that come before the last of them.
  std::int32_t choose_with_replacements(const PassingSlots& passing) {
    for (std::int32_t count = plan_.top_k; count < passing.count;) {
      count = std::min(count + count / 2 + 1, passing.count);
      choose(passing, count);
      const std::int32_t placed = rank_places(count);
      if (placed < plan_.top_k) continue;
      keep_best_places(placed);
      const std::uint64_t last = places_[plan_.top_k - 1];
      const auto* end = std::remove_if(chosen_.data(), chosen_.data() + count,
                                       [&](std::int32_t slot) { return rank_of(slot) > last; });
      return static_cast<std::int32_t>(end - chosen_.data());
    }
    return passing.count;
  }

  /// Lists the ranks of chosen slots that take a place; of too many, only the better ones.
  std::int32_t rank_places(std::int32_t count) {
    std::int32_t placed = 0;
    for (std::int32_t index = 0; index < count; ++index) {
      if (!takes_a_place(decode(chosen_[index], [](const auto&...) {}))) continue;
      if (placed == 2 * plan_.top_k) placed = keep_best_places(placed);
      places_[placed++] = rank_of(chosen_[index]);
    }
    return placed;
  }

  std::int32_t keep_best_places(std::int32_t placed) {
    std::nth_element(places_.data(), places_.data() + plan_.top_k - 1, places_.data() + placed);
    return plan_.top_k;
  }

  std::uint64_t rank_of(std::int32_t slot) const {
    const SlotPlace place = place_of(plan_, slot);
    return rank_key(score_of(plan_, find_peak(plan_, maps_[place.task], place).raw_score), slot);
  }

  template <class Emit>
  Verdict decode(std::int32_t slot, const Emit& emit) const {
    const SlotPlace place = place_of(plan_, slot);
    const TaskMaps& maps = maps_[place.task];
    return decode_slot(plan_, maps, place, find_peak(plan_, maps, place), emit);
  }

  /// Returns whether each slot took a place.
  bool decode(const std::int32_t* slots, std::int32_t count, Candidates& candidates,
              SlotCounts& counts) const {
    const auto store = [&](const DecodedBox& decoded, float score, std::int32_t label) {
      if (++counts.boxes > room_) return;
      candidates.push_back(decoded.box, score, label);
      for (int extra = 0; extra < plan_.extra_count; ++extra) {
        candidates.extras[extra].values.push_back(decoded.extras[extra]);
      }
    };
    constexpr int kLookahead = 8;
    bool all_placed = true;
    for (std::int32_t index = -kLookahead; index < count; ++index) {
      if (index + kLookahead < count) prefetch(slots[index + kLookahead]);
      if (index < 0) continue;
      const Verdict verdict = decode(slots[index], store);
      ++counts[verdict];
      all_placed = all_placed && takes_a_place(verdict);
    }
    return all_placed;
  }

  /// An anchor's values are a few lines of maps that are far larger than the cache. GCC drops calls
  /// to a function that only prefetches, so both of these must be inlined.
  [[gnu::always_inline]] void prefetch(std::int32_t slot) const {
    if (!plan_.anchored()) return;
    const SlotPlace place = place_of(plan_, slot);
    prefetch(maps_->of[kScoreMap], place, plan_.class_count);
    prefetch(maps_->of[kResidualMap], place, plan_.residual_count());
    if (plan_.direction.bins != 0) prefetch(maps_->of[kDirectionMap], place, plan_.direction.bins);
  }

  [[gnu::always_inline]] static void prefetch(const HeadMap& map, SlotPlace place, int channels) {
    const int step = map.channel_stride == 1 ? std::max(channels - 1, 1) : 1;
    for (int channel = 0; channel < channels; channel += step) {
      const std::int64_t offset = offset_of(map, place, place.kind * channels + channel);
      __builtin_prefetch(
          visit_elements(map, [&](const auto* first) -> const void* { return first + offset; }));
    }
  }

  static void shorten(Candidates& candidates, std::int64_t count) {
    candidates.boxes.resize(count);
    candidates.scores.resize(count);
    candidates.labels.resize(count);
    for (Extra& extra : candidates.extras) extra.values.resize(count);
  }

  const HeadPlan& plan_;
  const TaskMaps* maps_ = nullptr;
  std::int64_t room_ = 0;
  Scratch<std::int32_t> slots_;
  Scratch<float> raw_scores_;
  /// For top-k alone.
  Scratch<float> scratch_;
  Scratch<std::int32_t> chosen_;
  Scratch<std::uint64_t> places_;
};

}  // namespace

std::unique_ptr<HeadKernel> make_head_kernel(const HeadPlan& plan) {
  return std::make_unique<CpuHeadKernel>(plan);
}

}  // namespace sightline::cpu
