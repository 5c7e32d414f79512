// What became of a bag's frames, and of each sensor's scans.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "batch/tally.hpp"
#include "sightline/io/frame_source.hpp"
#include "sightline/sensors.hpp"

namespace sightline::io::batch {

class BagIndex {
 public:
  explicit BagIndex(const std::vector<SensorConfig>& sensors);

  void add(const std::string& table, const SourceFrame& frame, bool is_done);
  /// A late scan is marked in the frame that it missed.
  void add(const UnusedScan& scan);

  /// The file kIndexName.
  std::string text() const;
  const std::vector<SensorCounts>& counts() const { return counts_; }

 private:
  struct Row {
    /// The cells before the sensors'.
    std::string start;
    std::optional<std::int64_t> stamp_ns;
    /// For each sensor its scan's stamp, "missing" or "late".
    std::vector<std::string> scans;
    bool is_done;
  };

  const std::vector<SensorConfig>& sensors_;
  std::vector<Row> rows_;
  std::vector<SensorCounts> counts_;
};

}  // namespace sightline::io::batch
