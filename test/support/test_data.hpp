// Recorded data and reference cases, which live outside the repository.
#pragma once

#include <cstdlib>
#include <filesystem>

namespace sightline::test {

/// The folder that SIGHTLINE_TEST_DATA names; empty if it is not set.
inline std::filesystem::path test_data_folder() {
  const char* folder = std::getenv("SIGHTLINE_TEST_DATA");
  return folder == nullptr ? "" : folder;
}

/// Where configs/ and test/configs/ are: the checkout, or the folder of `make gpu-check`.
inline std::filesystem::path source_folder() {
  const char* folder = std::getenv("SIGHTLINE_SOURCE_DIR");
  return folder == nullptr ? SIGHTLINE_SOURCE_DIR : folder;
}

}  // namespace sightline::test

#define SKIP_WITHOUT_TEST_DATA()                     \
  if (::sightline::test::test_data_folder().empty()) \
  GTEST_SKIP() << "SIGHTLINE_TEST_DATA is not set"
