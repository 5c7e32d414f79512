// Matching the class names of a file, a config and the command line.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/text.hpp"

namespace sightline::cli {

/// The index of `name`, or else of the only name that differs from it just in letter case.
inline std::optional<std::int32_t> find_class(const std::vector<std::string>& names,
                                              const std::string& name) {
  const auto alike = [lower = io::lower_case(name)](const std::string& other) {
    return io::lower_case(other) == lower;
  };
  auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    if (std::count_if(names.begin(), names.end(), alike) != 1) return std::nullopt;
    found = std::find_if(names.begin(), names.end(), alike);
  }
  return static_cast<std::int32_t>(found - names.begin());
}

}  // namespace sightline::cli
