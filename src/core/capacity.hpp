// The rule by which an object's working memory follows the size of its input.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "core/errors.hpp"
#include "sightline/context.hpp"

namespace sightline {

/// The room to make for `count` items that outgrow `room`: at least half more, so that rising sizes
/// settle soon.
constexpr std::int64_t grown_room(std::int64_t room, std::int64_t count) {
  return std::max(count, room + room / 2);
}

/// How many items of one kind, such as "boxes", an object has room for. `allocate(count)` makes
/// that room and returns a Status; it may throw std::bad_alloc.
class Capacity {
 public:
  Capacity(std::string_view operation, std::string_view items, std::int64_t limit)
      : operation_(operation), items_(items), limit_(limit) {}

  /// Serves a public reserve().
  template <class Allocate>
  Status reserve(std::int64_t count, Growth growth, const Allocate& allocate) {
    if (count < 0 || count > limit_) {
      return invalid_argument("{}: capacity is {} {}, expected 0 to {}", operation_, count, items_,
                              limit_);
    }
    SIGHTLINE_TRY(catch_out_of_memory([&] { return allocate(count); }));
    count_ = count;
    growth_ = growth;
    return {};
  }

  /// Called for each frame.
  template <class Allocate>
  Status admit(std::int64_t count, const Allocate& allocate) {
    if (count <= count_) return {};
    if (growth_ == Growth::kFixed) {
      return failure(StatusCode::kCapacityExceeded,
                     "{}: there are {} {}, expected at most the fixed capacity of {}", operation_,
                     count, items_, count_);
    }
    return reserve(std::min(grown_room(count_, count), std::max(count, limit_)), growth_, allocate);
  }

  std::int64_t count() const { return count_; }
  Growth growth() const { return growth_; }

 private:
  std::string_view operation_;
  std::string_view items_;
  std::int64_t limit_;
  std::int64_t count_ = 0;
  Growth growth_ = Growth::kGrow;
};

}  // namespace sightline
