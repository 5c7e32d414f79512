// Which of a cloud's named fields are x, y, z and the intensity. Nothing here allocates.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

namespace sightline {

/// The first of these that a cloud has is its intensity.
inline constexpr std::array<std::string_view, 7> kIntensityNames{
    "intensity", "intensities", "i", "reflectivity", "reflectance", "remission", "signal"};

struct LeadingFields {
  /// Of x, y, z and any intensity.
  std::array<std::size_t, 4> indices{};
  int count = 0;
  /// A name that no field has, or several have. Empty if all is well.
  std::string_view unclear;
};

inline bool is_in_any_case(std::string_view name, std::string_view lower) {
  return std::equal(name.begin(), name.end(), lower.begin(), lower.end(),
                    [](char a, char b) { return (a >= 'A' && a <= 'Z' ? a - 'A' + 'a' : a) == b; });
}

/// In any letter case, and with or without the prefix that CloudCompare gives to scalar fields.
inline bool is_spelling_of(std::string_view name, std::string_view plain) {
  constexpr std::string_view kPrefix = "scalar_";
  if (is_in_any_case(name.substr(0, kPrefix.size()), kPrefix)) name.remove_prefix(kPrefix.size());
  return is_in_any_case(name, plain);
}

/// `name_at(index)` gives each of `count` names. An exact name comes before its other spellings.
template <class NameAt>
LeadingFields find_leading_names(std::size_t count, const NameAt& name_at) {
  LeadingFields leading;
  const auto take = [&](std::string_view wanted) {
    int found = 0;
    for (const bool exactly : {true, false}) {
      for (std::size_t index = 0; index < count; ++index) {
        const std::string_view name = name_at(index);
        if (exactly ? name != wanted : !is_spelling_of(name, wanted)) continue;
        leading.indices[leading.count] = index;
        ++found;
      }
      if (found != 0) break;
    }
    if (found == 1) ++leading.count;
    return found;
  };
  for (const std::string_view axis : {"x", "y", "z"}) {
    if (take(axis) != 1) return {{}, 0, axis};
  }
  for (const std::string_view name : kIntensityNames) {
    const int found = take(name);
    if (found > 1) return {{}, 0, name};
    if (found == 1) break;
  }
  return leading;
}

}  // namespace sightline
