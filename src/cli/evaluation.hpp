// Precision, recall and average precision of detections against labelled boxes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sightline/io/box_table.hpp"
#include "sightline/suppression.hpp"

namespace sightline::cli {

/// Class names are in lower case, and match in any.
struct MatchingRules {
  Metric metric = Metric::kIouBev;
  /// The least IoU of a match.
  double iou = 0.5;
  std::map<std::string, double> class_ious;
  /// From a name to the class that it counts as, in results and labels alike.
  std::map<std::string, std::string> aliases;
  bool any_class = false;
  /// Detections that score less are left out.
  std::optional<double> min_score;
  /// Boxes whose centres lie farther from the origin in the ground plane are left out.
  std::optional<double> max_distance;
};

/// A ratio is unset where it would divide by zero.
struct ClassScore {
  std::string name;
  std::optional<double> iou;
  std::int64_t labels = 0;
  std::int64_t detections = 0;
  std::int64_t matches = 0;
  std::optional<double> precision;
  std::optional<double> recall;
  std::optional<double> average_precision;
  /// The highest F1 that any score threshold gives, and the highest threshold that gives it.
  std::optional<double> best_f1;
  std::optional<float> best_threshold;
};

class Evaluation {
 public:
  explicit Evaluation(MatchingRules rules) : rules_(std::move(rules)) {}

  /// By falling score, each detection takes the free labelled box of its class that it overlaps
  /// most.
  Status add_frame(const io::BoxTable& results, const io::BoxTable& labels);

  /// In the order of their names.
  std::vector<ClassScore> by_class() const;
  /// The sums of the counts, and the mean average precision of the classes that have labels.
  static ClassScore overall(const std::vector<ClassScore>& classes);

 private:
  struct Outcome {
    float score;
    bool matched;
  };
  struct ClassRecord {
    /// As the labels spell it, if they have it.
    std::string name;
    std::int64_t labels = 0;
    std::vector<Outcome> outcomes;
  };
  using RowsByClass = std::map<std::string, std::vector<std::int64_t>>;

  RowsByClass group(const io::BoxTable& table, bool are_labels);
  double iou_of(const std::string& key) const;
  Status match(const std::string& key, const Candidates& results, std::vector<std::int64_t> rows,
               const Boxes& labels);
  static ClassScore score(const ClassRecord& record);

  MatchingRules rules_;
  /// By the name in lower case.
  std::map<std::string, ClassRecord> classes_;
};

}  // namespace sightline::cli
