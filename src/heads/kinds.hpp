// The kinds of head. Each is a folder that defines NAME_head_kind(), and a line in the list here.
#pragma once

#include <memory>
#include <string_view>

#include "sightline/config.hpp"
#include "yaml/reader.hpp"

// The names are the values of `head.type`, in the order of HeadType.
// clang-format off
#define SIGHTLINE_HEAD_KINDS(KIND) \
  KIND(boxes)                      \
  KIND(geometric)                  \
  KIND(anchor)                     \
  KIND(center)                     \
  KIND(query)                      \
  KIND(obstacles)                  \
  /* New kinds go above this line. */
// clang-format on

namespace sightline {

struct HeadKind {
  /// Reads its keys of `head`; null if it has none. The classes and the input stages are read.
  void (*read)(yaml::Section&, PipelineConfig&) = nullptr;
  /// As a HeadMaker. Null if HeadConfig has no member for its options: `read` then sets
  /// HeadConfig::make to a function that holds them.
  Result<std::unique_ptr<Head>> (*make)(const PipelineConfig&, const Context&) = nullptr;
  /// A top-level section that only some kinds have, if any.
  std::string_view section = {};
  void (*read_section)(yaml::Section&, PipelineConfig&) = nullptr;
};

#define SIGHTLINE_DECLARE_HEAD_KIND(name) HeadKind name##_head_kind();
SIGHTLINE_HEAD_KINDS(SIGHTLINE_DECLARE_HEAD_KIND)
#undef SIGHTLINE_DECLARE_HEAD_KIND

/// Reads `head`, and the section of its kind, from the top level of a config.
void read_head(yaml::Section& top, PipelineConfig& config);

/// For a head that makes its own labels.
Status check_has_classes(const PipelineConfig& config);

}  // namespace sightline
