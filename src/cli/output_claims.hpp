// Keeps a run from writing over its inputs, or twice to one file.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/inputs.hpp"

namespace sightline::cli {

class OutputClaims {
 public:
  /// Fails if two jobs would share an output, or if one would replace a file that the run reads or,
  /// in a folder of inputs, any file that is not as an earlier run left it.
  Status claim_all(const std::vector<Job>& jobs, const RunArguments& arguments);

  /// Fails if the job's outputs are taken. Frames of two batches never share a name, so they need
  /// only this check, which any thread may make.
  Status check(const Job& job) const;

 private:
  Status check_not_read(const std::filesystem::path& output) const;
  Status check_replaceable(const std::filesystem::path& output) const;

  std::filesystem::path out_;
  /// Set if the results go among the inputs.
  std::optional<std::set<std::string>> earlier_outputs_;
  std::set<std::filesystem::path> inputs_;
  /// From each table to the input that gives it.
  std::map<std::filesystem::path, std::filesystem::path> sources_;
};

}  // namespace sightline::cli
