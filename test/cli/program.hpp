// Runs the sightline program as a user does.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "test/io/scratch_folder.hpp"

namespace sightline::test {

inline const std::string kGeometric = "run configs/geometric.yaml ";
inline const std::string kCamera = "run configs/camera_on_sight.yaml ";
/// KITTI's, for a camera at the lidar's place.
inline constexpr const char* kCalibration =
    "P2: 700 0 600 0 0 700 180 0 0 0 1 0\nR0_rect: 1 0 0 0 1 0 0 0 1\n"
    "Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n";

struct Outcome {
  int code = 0;
  std::string out;
  std::string err;
};

/// Each test has its own working folder, in which `configs` leads to the shipped configs.
class ProgramTest : public testing::Test {
 protected:
  ProgramTest() {
    std::filesystem::create_symlink(SIGHTLINE_SOURCE_DIR "/configs", folder / "configs");
  }

  /// `arguments` and `before`, which runs first, go through the shell.
  Outcome sightline(const std::string& arguments, const std::string& before = "true") const {
    const std::string command = "cd '" + (folder / "").native() + "' && (" + before +
                                " && exec '" SIGHTLINE_PROGRAM "' " + arguments + ") >.out 2>.err";
    const int status = std::system(command.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, content_of(folder / ".out"),
            content_of(folder / ".err")};
  }

  void expect_refusal(const std::string& arguments, int code, const std::string& message) const {
    const Outcome outcome = sightline(arguments);
    EXPECT_EQ(outcome.code, code) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_THAT(outcome.err, testing::HasSubstr(message)) << arguments;
  }

  /// A folder's names, without the two that every run keeps there.
  std::vector<std::string> results(const std::string& out) const {
    std::vector<std::string> names;
    for (const std::string& name : folder.list(out)) {
      if (name != ".sightline-run" && name != "sightline-config.yaml") names.push_back(name);
    }
    return names;
  }

  /// Those files, by name.
  std::map<std::string, std::string> contents(const std::string& out) const {
    std::map<std::string, std::string> files;
    for (const std::string& name : results(out)) files[name] = content_of(folder / out / name);
    return files;
  }

  ScratchFolder folder;
  const std::string header = "x,y,z,dx,dy,dz,yaw,score,label\n";
};

}  // namespace sightline::test
