// The kinds of step. Each is a folder that defines NAME_step_kind(), and a line in the list here.
#pragma once

#include <memory>
#include <vector>

#include "core/settings.hpp"
#include "sightline/config.hpp"
#include "yaml/reader.hpp"

// In the order in which they run.
// clang-format off
#define SIGHTLINE_STEP_KINDS(KIND) \
  KIND(filter)                     \
  KIND(nms)                        \
  KIND(fusion)                     \
  KIND(relabel)                    \
  KIND(tracker)                    \
  /* New kinds go above this line. */
// clang-format on

namespace sightline {

/// Shared, since a user's steps outlast a change of the others.
using Steps = std::vector<std::shared_ptr<Step>>;

/// What steps are made from.
struct StepSetup {
  const PipelineConfig& config;
  const HeadSpec& head;
  const Context& context;
};

struct StepKind {
  /// Reads its keys from the top level of a config; null if it has none there.
  void (*read)(yaml::Section&, PipelineConfig&) = nullptr;
  /// Checks its settings, and appends the steps that they ask for. Null if PipelineConfig has no
  /// member for them: `read` then appends a function that holds them to PipelineConfig::steps.
  Status (*make)(const StepSetup&, Steps&) = nullptr;
};

#define SIGHTLINE_DECLARE_STEP_KIND(name) StepKind name##_step_kind();
SIGHTLINE_STEP_KINDS(SIGHTLINE_DECLARE_STEP_KIND)
#undef SIGHTLINE_DECLARE_STEP_KIND

/// For a step before `relabel`: fails if the class is one that only `relabel` gives, so that the
/// setting under `key` would never act.
Status check_class_comes(const StepSetup& setup, std::string_view key, std::int32_t label);

/// The same for each entry of a map by label.
template <class Map>
Status check_classes_come(const StepSetup& setup, std::string_view key, const Map& by_label) {
  for (const auto& entry : by_label) {
    SIGHTLINE_TRY(check_class_comes(setup, subkey(key, entry.first), entry.first));
  }
  return {};
}

void read_steps(yaml::Section& top, PipelineConfig& config);
/// Fails at the first setting that breaks a rule. May throw std::bad_alloc.
Result<Steps> make_steps(const StepSetup& setup);

}  // namespace sightline
