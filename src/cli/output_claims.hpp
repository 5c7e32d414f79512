// Keeps a run from writing over its inputs, or twice to one file.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "cli/job_list.hpp"

namespace sightline::cli {

class OutputClaims {
 public:
  /// Fails if two jobs would share an output, or if one would replace a bystander or a file that
  /// the run reads.
  Status claim_all(const JobList& list, const RunArguments& arguments);

  /// Fails if the job's outputs are taken. Frames of two batches never share a name, so they need
  /// only this check, which any thread may make.
  Status check(const Job& job) const;

 private:
  Status check_not_read(const std::filesystem::path& output) const;

  std::set<std::filesystem::path> inputs_;
  /// From each table to the input that gives it.
  std::map<std::filesystem::path, std::filesystem::path> sources_;
};

}  // namespace sightline::cli
