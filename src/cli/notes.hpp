// What a user should know about a file that is used all the same.
#pragma once

#include <filesystem>
#include <mutex>
#include <set>
#include <string>

#include "cli/console.hpp"
#include "sightline/io/box_table.hpp"

namespace sightline::cli {

/// A centimetre, or as much of any other unit.
inline constexpr double kHarmlessRounding = 0.01;

/// Tells each note once, for the first file that it concerns. Any thread may use it.
class Notes {
 public:
  /// A note makes way for itself on the line of `progress`, if there is one.
  explicit Notes(Progress* progress = nullptr) : progress_(progress) {}

  /// Notes with one `topic` count as the same; without one, those with the same text do.
  void add(const std::filesystem::path& file, const std::string& text,
           const std::string& topic = {});

  /// What was lost in reading a table: columns and precision.
  void add_losses(const std::filesystem::path& file, const io::BoxTable& table);
  /// For NMS by class: that the boxes have no labels.
  void add_missing_labels(const std::filesystem::path& file, const io::BoxTable& table);
  /// For NMS by the table's own classes: names that differ only in letter case or spaces.
  void add_similar_names(const std::filesystem::path& file, const io::BoxTable& table);

 private:
  Progress* progress_;
  std::mutex mutex_;
  std::set<std::string> told_;
};

}  // namespace sightline::cli
