// How the manual's code blocks are tested. extract_blocks.cmake writes the calls.
//
// A C++ block becomes the body of a function that returns a Status, in a class derived from its
// page's `Page` (see pages.hpp). It fails if it returns a failure, or leaves one in `status`. A
// block with a main() of its own is only compiled. A YAML block goes to the config reader.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "sightline/config.hpp"
#include "test/io/scratch_folder.hpp"

namespace manual {

/// For a page whose blocks use no names but their own, and the base of every other.
struct Page {
  /// False if the blocks can only be compiled.
  static constexpr bool kRuns = true;
  /// Whether this build lacks an optional part, so that a block may fail as kUnsupported.
  static bool build_lacks_a_part() { return false; }

  sightline::Status status;
};

/// Runs in a working folder of its own, in which `configs` leads to the shipped configs.
template <class Block>
void run_block(const char* page, int line) {
  if (!Block::kRuns) GTEST_SKIP() << "compiled, but not run";

  struct WorkingFolder {
    std::filesystem::path previous = std::filesystem::current_path();
    sightline::test::ScratchFolder folder;
    WorkingFolder() { std::filesystem::current_path(folder / "."); }
    ~WorkingFolder() { std::filesystem::current_path(previous); }
  } working_folder;
  std::filesystem::create_symlink(SIGHTLINE_SOURCE_DIR "/configs", "configs");

  const sightline::Status status = Block().run();
  if (status.code() == sightline::StatusCode::kUnsupported && Block::build_lacks_a_part()) {
    GTEST_SKIP() << status.message();
  }
  if (!status.ok()) ADD_FAILURE_AT(page, line) << status.message();
}

/// A block that states a version is a whole config. Any other takes the sections that it lacks
/// from a CenterPoint with six tasks.
inline void load_block(const char* page, int line, const std::string& block) {
  constexpr const char* kOtherSections = R"(<<:
  version: 1
  classes: [CAR, TRUCK, BUS, BICYCLE, PEDESTRIAN, TRAILER]
  voxels: {range: [0, 0, 0, 40, 20, 4], voxel_size: [1, 1, 4], max_points: 8, max_voxels: 100}
  pillar_features: openpcdet
  head: {type: center, convention: openpcdet, stride: 1,
         tasks: [[CAR], [TRUCK], [BUS], [BICYCLE], [PEDESTRIAN], [TRAILER]]}
  nms: [{metric: circle, threshold: 1}]
)";
  // The blank lines give the reader's messages the page's line numbers.
  std::string text = std::string(line - 1, '\n') + block;
  if (text.find("\nversion:") == std::string::npos) text += kOtherSections;
  const auto config = sightline::parse_config(text, {}, page);
  if (!config.ok()) ADD_FAILURE_AT(page, line) << config.status().message();
}

}  // namespace manual
