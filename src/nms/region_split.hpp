// Splits a large frame into regions that fit in cache, in one pass over the input.
#pragma once

#include <cstdint>

#include "core/scratch.hpp"
#include "kernels/common/pair_rule.hpp"
#include "kernels/cpu/neighbour_grid.hpp"
#include "nms/staged_boxes.hpp"
#include "sightline/boxes.hpp"

namespace sightline {

/// A valid box is at home in at most one region, and a guest in each other region that could hold
/// a partner of it. Boxes far larger than the rest are guests everywhere.
class RegionSplit {
 public:
  /// Throws std::bad_alloc.
  void reserve(std::int64_t boxes);

  /// Returns the number of regions, or 0 if the boxes are too large for their scene to be split.
  /// Sets each box's fate: kDropped if it is invalid, kUndecided if it has no home, and otherwise
  /// kNotDecidedHere.
  int split(const PairRule& rule, const CandidatesView& candidates, StagedBoxes& staged,
            cpu::Fate* fates);

  /// A region's boxes, in the caller's order. They and their tags last until the next load().
  CandidatesView load(int region, bool with_labels);
  const std::uint32_t* tags() const { return loaded_tags_.data(); }
  /// Among the caller's boxes.
  static std::uint32_t index_of(std::uint32_t tag) { return tag / 2; }
  static bool is_guest(std::uint32_t tag) { return tag % 2 != 0; }

 private:
  struct Layout;

  struct Member {
    Box box;
    float score;
    std::int32_t label;
    std::uint32_t tag;
  };

  /// A region's members are a chain of pages.
  struct Chain {
    std::int32_t first_page, last_page;
    std::int32_t count;
  };

  bool append(Chain& chain, const Member& member);
  bool distribute(const Layout& layout, const BoxColumns& boxes, const ConstTensorView& scores,
                  std::int32_t first, cpu::Fate* fates);

  Scratch<Member> pages_;
  Scratch<std::int32_t> next_page_;
  std::int32_t page_count_ = 0;
  std::int32_t page_limit_ = 0;
  Scratch<Chain> chains_;
  Scratch<Member> loaded_;
  Scratch<std::uint32_t> loaded_tags_;
};

}  // namespace sightline
